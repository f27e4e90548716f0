from typing import Any

from django.core.management import CommandError, CommandParser
from django.db import transaction

from cutcard.management.base import StaffCommand
from rounds import binding, table_settings
from settlement import playable_stakes, setting_values
from tables.models import Source, Table


class Command(StaffCommand):
    help = "Bind a discovered source table, so that players can bet at it. Run it again to change settings."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("source", help="the source's name")
        parser.add_argument("table", help="the table, as the source names it")
        parser.add_argument("--code", help="the table's code for players (default: TABLE)")
        parser.add_argument(
            "--set",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="a setting, such as margin_ms=500 or private=true",
        )
        parser.add_argument("--rebind", action="store_true", help="undo a binding that is in the way")

    def handle(self, *args: Any, **options: Any) -> None:
        source = Source.objects.filter(name=options["source"]).first()
        if source is None:
            raise CommandError(f"There is no source named {options['source']}.")
        source_table = source.source_tables.filter(name=options["table"]).first()
        if source_table is None:
            raise CommandError(f"{source} has sent no event for a table named {options['table']}.")

        code = options["code"] or source_table.name
        bound = Table.objects.exclude(source_table=None)
        in_the_way = bound.filter(code=code).exclude(source_table=source_table).first()
        in_the_way = in_the_way or bound.filter(source_table=source_table).exclude(code=code).first()
        if in_the_way and not options["rebind"]:
            raise CommandError(
                f"{in_the_way} is bound to {in_the_way.source_table}. Choose another --code, or add --rebind."
            )
        changes = table_settings.parse_assignments(options["set"])
        typed = {"private": changes.pop("private")} if "private" in changes else {}
        private = setting_values.parse_each(typed, {"private": setting_values.switch}).get("private")
        before = Table.objects.filter(code=code).values_list("terms", flat=True).first()
        with transaction.atomic():
            table = binding.bind(source_table, code=code, changes=changes, private=private, act=self.act())
            playable_stakes.check_settings(
                table_settings.load(before) if before else table_settings.defaults(table.game),
                table_settings.load(table.terms_id),
            )
        self.stdout.write(f"{table} is bound to {source_table}.")
