from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from cutcard.management.base import StaffCommand
from cutcard.ops import backups
from tables import outbound_pause

PAUSED = (
    "Outbound calls are paused: MQTT, alerts and wallet calls. "
    "Once no other copy of this database is running, run `cutcard outbound resume`."
)


class Command(StaffCommand):
    help = "Pause or resume MQTT, alerts and wallet calls. A restored database starts paused."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["status", "pause", "resume"], nargs="?", default="status")
        parser.add_argument(
            "--restored",
            action="store_true",
            help="with pause: this is a copy that `cutcard restore` did not make, so skip its lost ids too",
        )

    def handle(self, *, action: str, restored: bool, **options: Any) -> None:
        if restored and action != "pause":
            raise CommandError("--restored goes only with pause.")
        if action == "pause":
            outbound_pause.pause(act=self.act())
        elif action == "resume":
            outbound_pause.resume(act=self.act())
        if restored:
            backups.treat_as_restored()
        self.stdout.write("Outbound calls are being sent." if outbound_pause.allowed().exists() else PAUSED)
