"""The Celery application. Its tasks are in cutcard.tasks, and its schedule in the settings."""

import os

from celery import Celery, signals

# Celery prefers these variables to its settings. Where they are set, they are another application's.
for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND", "LOADER"):
    os.environ.pop(f"CELERY_{name}", None)

app = Celery("cutcard")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["cutcard"])
app.set_default()  # so that `current_app` is this one in every thread


@signals.setup_logging.connect
def keep_djangos_logging(**_: object) -> None:
    """Keep Django's logging settings. Celery sets up its own unless this signal has a receiver."""
