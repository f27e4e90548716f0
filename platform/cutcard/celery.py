"""The Celery application. Its tasks are in cutcard.tasks, and its schedule in the settings."""

from celery import Celery

app = Celery("cutcard")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["cutcard"])
app.set_default()  # so that `current_app` is this one in every thread
