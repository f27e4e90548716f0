import json
import os
from functools import cache

import httpx
from asgiref.sync import async_to_sync
from celery import Celery
from channels.layers import get_channel_layer
from django.apps import apps
from django.utils import timezone
from standardwebhooks import Webhook

app = Celery("baselines")
app.config_from_object("django.conf:settings", namespace="CELERY")


@app.task
def process(event_id: int) -> None:
    event = apps.get_model("baselines", "Event").objects.get(pk=event_id)
    event.processed = True
    event.save(update_fields=["processed"])
    message = {"type": event.body["type"], "table": event.table, "data": event.body["data"]}
    async_to_sync(get_channel_layer().group_send)(event.table, {"type": "push", "message": message})


@cache
def wallet() -> httpx.Client:
    """Return this worker process's client, which keeps its connection open."""
    return httpx.Client(base_url=os.environ["WALLET_URL"], timeout=3, trust_env=False)


@app.task(autoretry_for=(httpx.HTTPError,), retry_backoff=True, max_retries=None)
def send_credit(credit_id: int) -> None:
    credit = apps.get_model("baselines", "Credit").objects.get(pk=credit_id)
    key, now = f"credit-{credit.pk}", timezone.now()
    body = json.dumps({"id": key, "external_id": credit.player, "currency": "FUN", "amount": credit.amount})
    headers = {
        "webhook-id": key,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(os.environ["WALLET_SECRET"]).sign(key, now, body),
    }
    wallet().post("/credit", content=body, headers=headers).raise_for_status()
    credit.answered_at = timezone.now()
    credit.save(update_fields=["answered_at"])
