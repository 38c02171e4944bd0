import os

import django
from django.apps import apps

os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
django.setup()

for model in apps.get_models():
    one = model.objects.create(what="one")
    many = model.objects.bulk_create(model(what=str(n)) for n in range(1000))

    found = model.objects.in_bulk([row.id for row in many])
    found[one.id] = model.objects.get(pk=one.id)
    for row in [one, *many]:
        assert found[row.id].what == row.what
        print(model._meta.db_table, row.id, row.what, sep="|")
