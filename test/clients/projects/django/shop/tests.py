from django.test import TestCase

from shop.models import Event


class EventTest(TestCase):
    def test_is_found_by_its_id(self):
        event = Event.objects.create(what="hello")
        self.assertGreater(event.id, 2**32)
        self.assertEqual(Event.objects.filter(pk=event.id).count(), 1)
