from argparse import ArgumentTypeError
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError, CommandParser
from django.db import transaction

from common import names
from cutcard.management.base import StaffCommand
from rounds import table_settings
from settlement import operator_settings, setting_values
from settlement.models import Operator
from settlement.wallets import switching


class Command(StaffCommand):
    help = "Change an operator's settings and limit sets. If one value is wrong, nothing changes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", help="the operator's name")
        parser.add_argument(
            "--set",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help=f"one of {', '.join(operator_settings.PARSERS)}; a limit set's min, max, chips or default, "
            "as in limit_set.EUR.vip.min=10; or limit_set.EUR.vip=none, which deletes it",
        )
        parser.add_argument(
            "--rotate-wallet-secret",
            nargs="?",
            const=switching.USUAL_OVERLAP,
            type=_hours,
            metavar="HOURS",
            help="print a new signing secret; the old one signs beside it for this long (24)",
        )

    def handle(
        self, *args: Any, name: str, rotate_wallet_secret: timedelta | None = None, **options: Any
    ) -> None:
        operator, changes = _find(name), table_settings.parse_assignments(options["set"])
        with transaction.atomic():
            secret = operator_settings.configure(operator, changes, act=self.act())
            if rotate_wallet_secret is not None and not secret:
                secret = switching.rotate_secret(operator, overlap=rotate_wallet_secret, act=self.act())
        if secret:
            self.stdout.write(secret)


def _hours(text: str) -> timedelta:
    most = switching.LONGEST_OVERLAP // timedelta(hours=1)
    try:
        return timedelta(hours=float(setting_values.number(text.strip(), places=2, most=most)))
    except ValidationError as error:
        raise ArgumentTypeError(error.messages[0]) from None


def _find(name: str) -> Operator:
    """Return the operator with this name or, failing that, the only one whose name reads the same."""
    alike = [each for each in Operator.objects.all() if names.folded(each.name) == names.folded(name)]
    found = [each for each in alike if each.name == name] or alike
    if len(found) != 1:
        raise CommandError(f"There is no operator named {name}.")
    return found[0]
