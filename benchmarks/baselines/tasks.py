from asgiref.sync import async_to_sync
from celery import Celery
from channels.layers import get_channel_layer
from django.apps import apps

app = Celery("baselines")
app.config_from_object("django.conf:settings", namespace="CELERY")


@app.task
def process(event_id: int) -> None:
    event = apps.get_model("baselines", "Event").objects.get(pk=event_id)
    event.processed = True
    event.save(update_fields=["processed"])
    message = {"type": event.body["type"], "table": event.table, "data": event.body["data"]}
    async_to_sync(get_channel_layer().group_send)(event.table, {"type": "push", "message": message})
