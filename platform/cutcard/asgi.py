"""The ASGI application."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cutcard.settings")
os.environ.setdefault("CUTCARD_ROLE", "web")
django.setup()

from cutcard.web.application import Application  # noqa: E402 (it imports models)

application = Application()
