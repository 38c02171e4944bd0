"""Inserts rows with Django, and prints each as id|what."""
import os

import django
from django.conf import settings
from django.db import connection, migrations, models
from django.db.migrations.state import ProjectState

settings.configure(DATABASES={"default": {
    "ENGINE": "django.db.backends.postgresql",
    "NAME": os.environ["PGDATABASE"],
}})
django.setup()


class Event(models.Model):
    id = models.BigAutoField(primary_key=True)
    what = models.TextField()

    class Meta:
        app_label = "shop"
        db_table = "events"


class Migration(migrations.Migration):
    operations = [
        migrations.RunSQL("SELECT snowflake_adopt('events')"),
    ]


with connection.schema_editor() as editor:
    editor.create_model(Event)
    Migration("0002_snowflake", "shop").apply(ProjectState(), editor)

event = Event.objects.create(what="hello")
batch = Event.objects.bulk_create(Event(what=str(n)) for n in range(3))

for row in [event, *batch]:
    print(f"{row.id}|{Event.objects.get(id=row.id).what}")
