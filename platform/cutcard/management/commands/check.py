import logging
from collections.abc import Iterator
from typing import Any

import msgspec
from django.apps import apps
from django.conf import settings
from django.core.management import CommandError, CommandParser
from django.core.management.commands import check
from django.db import connection

from common import json_files
from cutcard.management.log_check import CheckedEvent, LogCheck
from rounds import table_settings

PROGRESS_EVERY = 2000


class Command(check.Command):
    help = (
        "Check a studio's event log, with no server: print the ack and the notices that each event would get,"
        " and exit 1 on any error. With no FILE, run Django's system checks."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--json", action="store_true", help="print one ack a line, with its line and its notices")
        add("--strict", action="store_true", help="exit 1 on a warning too")
        add(
            "--set",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="a table setting: special_hands=true",
        )
        super().add_arguments(parser)
        [files] = [action for action in parser._actions if action.dest == "args"]
        files.metavar, files.help = "FILE", "one event, an array or JSON Lines; - for standard input"

    def handle(self, *files: Any, **options: Any) -> None:
        if not files:
            if options["json"] or options["strict"] or options["set"]:
                raise CommandError("Name the log to check, or - for standard input.")
            return super().handle(**options)
        if len(files) > 1:
            raise CommandError("Check one file at a time, or join them: cat *.jsonl | cutcard check -")
        if not settings.STANDALONE:
            raise CommandError("Run it as `cutcard check FILE`, which touches no real data.")
        try:
            log_check = LogCheck(table_settings.parse_assignments(options["set"]))
        except table_settings.BadSetting as bad:
            raise CommandError(f"--set {bad.detail}.") from None
        data = json_files.read(files[0])

        logging.disable(logging.WARNING)  # each incident would be logged, and is in the report anyway
        with connection.schema_editor() as editor:  # in memory, and seconds quicker than migrating
            for model in apps.get_models():
                if not model._meta.proxy:
                    editor.create_model(model)
        checked = log_check.play(self.with_progress(json_files.documents(data)))
        for event in checked:
            self.stdout.write(as_json(event) if options["json"] else as_text(event))
        self.stdout.flush()

        if not checked:
            raise CommandError("The file holds no events.")
        if warned := [event.line for event in checked if event.ack.warning]:
            summary = f"Events with warnings: {len(warned)} of {len(checked)}, the first on line {warned[0]}."
            self.stderr.write(summary, str)
        if errors := [event.line for event in checked if event.is_error]:
            raise CommandError(
                f"Events with errors: {len(errors)} of {len(checked)}, the first on line {errors[0]}."
            )
        if warned and options["strict"]:
            raise CommandError("With --strict, a warning fails the check.")
        return self.stderr.write(f"Events with errors: none of {len(checked)}.", str)

    def with_progress(self, documents: Iterator[json_files.Document]) -> Iterator[json_files.Document]:
        for count, document in enumerate(documents, start=1):
            if count % PROGRESS_EVERY == 0:
                self.stderr.write(f"{count:,} events so far.", str)
            yield document


def as_json(answer: CheckedEvent) -> str:
    fields = {"line": answer.line, **msgspec.to_builtins(answer.ack), "notices": answer.notices}
    return msgspec.json.encode(fields).decode()


def as_text(answer: CheckedEvent) -> str:
    ack = answer.ack
    event = " ".join(filter(None, [ack.table, f"seq {ack.seq}" if ack.seq else "", answer.type]))
    lines = [f"line {answer.line}: {event}{': ' if event else ''}{ack.status}"]
    if error := ack.error:
        lines.append(f"  {error.code}{f' at {error.path}' if error.path else ''}: {error.message}")
    if warning := ack.warning:
        lines.append(f"  warning {warning.code}: {warning.message}")
    return "\n".join([*lines, *(f"  notice {notice.code}: {notice.message}" for notice in answer.notices)])
