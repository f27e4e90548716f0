from typing import Any

from django.core.management import CommandError, CommandParser

from common import names
from cutcard.management.base import StaffCommand
from rounds import table_settings
from settlement import operator_settings
from settlement.models import Operator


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

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        operator = _find(name)
        operator_settings.configure(
            operator, table_settings.parse_assignments(options["set"]), act=self.act()
        )


def _find(name: str) -> Operator:
    """Return the operator with this name or, failing that, the only one whose name reads the same."""
    alike = [each for each in Operator.objects.all() if names.folded(each.name) == names.folded(name)]
    found = [each for each in alike if each.name == name] or alike
    if len(found) != 1:
        raise CommandError(f"There is no operator named {name}.")
    return found[0]
