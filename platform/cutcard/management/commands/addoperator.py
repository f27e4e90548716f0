from typing import Any

from django.core.management import CommandParser

from cutcard.management.base import StaffCommand
from settlement.models import Operator
from settlement.players import add_operator


class Command(StaffCommand):
    help = "Add an operator and print its key, once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        self.stdout.write(add_operator(Operator(name=name.strip()), act=self.act()))
