from importlib import import_module

from django.apps import AppConfig


class CutcardConfig(AppConfig):
    name = "cutcard"

    def ready(self) -> None:
        import_module("cutcard.celery")  # lower layers wake tasks by name, through the default application
