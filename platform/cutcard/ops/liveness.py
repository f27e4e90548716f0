"""Shows that a process with no port is still running: it touches a file, whose age a health check reads."""

from pathlib import Path

from django.conf import settings


def touch() -> None:
    if settings.LIVENESS_FILE:
        Path(settings.LIVENESS_FILE).touch()
