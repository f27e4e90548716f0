from importlib import import_module

from corsheaders.signals import check_request_enabled
from django.apps import AppConfig

#: A page can show what any process has stored, so each process loads every phrase.
PHRASE_MODULES = (
    "common.encryption",
    "common.phrases",
    "common.shape_phrases",
    "tables.phrases",
    "rounds.phrases",
    "rounds.blackjack.phrases",
    "rounds.feed.phrases",
    "rounds.games.phrases",
    "settlement.phrases",
    "settlement.disputes.phrases",
    "cutcard.api.phrases",
)


class CutcardConfig(AppConfig):
    name = "cutcard"

    def ready(self) -> None:
        import_module("cutcard.celery")  # lower layers send tasks by name, through the default application
        check_request_enabled.connect(import_module("cutcard.web.cors").is_operator_origin)
        for name in PHRASE_MODULES:
            import_module(name)
