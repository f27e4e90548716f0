from typing import Any

from django.core.management import CommandParser

from tables.commands import StaffCommand
from tables.models import Source, Trust
from tables.sources import add_source


class Command(StaffCommand):
    help = "Add a source and print its token, once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--trust", choices=Trust.values, default=Trust.MANUAL.value, help="default: manual"
        )

    def handle(self, *args: Any, name: str, trust: str, **options: Any) -> None:
        self.stdout.write(add_source(Source(name=name.strip(), trust=trust), act=self.act()))
