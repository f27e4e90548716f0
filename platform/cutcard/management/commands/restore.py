from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, call_command

from common.time_limits import time_limit
from cutcard.management.commands.outbound import PAUSED
from cutcard.ops import backups


class Command(BaseCommand):
    help = "Fill an empty database from a file that `cutcard backup` wrote, migrate it and audit it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        self.stderr.write("Restoring the database", str)
        backups.restore(file)
        with time_limit(seconds=None):
            call_command("migrate", interactive=False, verbosity=0)
        backups.treat_as_restored()
        try:
            call_command("audit", primary=True)  # a replica may still hold the original
        finally:
            self.stderr.write(PAUSED, str)
