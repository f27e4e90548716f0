from importlib import import_module

from corsheaders.signals import check_request_enabled
from django.apps import AppConfig


class CutcardConfig(AppConfig):
    name = "cutcard"

    def ready(self) -> None:
        import_module("cutcard.celery")  # lower layers send tasks by name, through the default application
        check_request_enabled.connect(import_module("cutcard.web.cors").is_operator_origin)
