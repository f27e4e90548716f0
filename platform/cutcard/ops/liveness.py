"""How a process with no port shows that its loop is turning: a health check reads a file's age."""

from pathlib import Path

from django.conf import settings


def touch() -> None:
    if settings.LIVENESS_FILE:
        Path(settings.LIVENESS_FILE).touch()
