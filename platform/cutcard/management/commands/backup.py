from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from cutcard.ops import backups, keys


class Command(BaseCommand):
    help = "Copy the whole database into a new file. Safe while tables are playing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        self.stderr.write("Copying the database", str)
        backups.back_up(file)
        self.stdout.write(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).")
        self.stderr.write(f"Its secrets need keys that it does not hold: keep {keys.where()} elsewhere.", str)
