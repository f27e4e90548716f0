import json
from argparse import ArgumentParser
from typing import Any, Literal, get_args, get_origin

import msgspec
from django.core.management.base import BaseCommand, CommandError

from common.json_files import BadDocument, documents, read
from common.parsing import BadShape, convert
from rounds.blackjack import field_mapping
from rounds.blackjack.decoding import decode
from rounds.blackjack.field_mapping import NO_MAPPING, FieldMapping
from rounds.blackjack.message import BadMessage
from rounds.blackjack.outcome import calculate_outcome
from rounds.games.blackjack import BlackjackRules

FIELDS = {field.name: field.type for field in msgspec.structs.fields(BlackjackRules)}
RULE_NAMES = ", ".join(FIELDS)


class Command(BaseCommand):
    help = "Print the outcome of each blackjack vision message in a file, one a line."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="one message, an array or JSON Lines; - for standard input")
        parser.add_argument(
            "--set", action="append", default=[], metavar="NAME=VALUE", help=f"a table rule: {RULE_NAMES}"
        )
        parser.add_argument("--table", help="the table code to put in each outcome")
        parser.add_argument("--mapping", metavar="FILE", help="a source's field mapping, from its page")

    def handle(self, *args: Any, **options: Any) -> None:
        rules = parse_rules(options["set"])
        mapping = read_mapping(options["mapping"]) if options["mapping"] else NO_MAPPING
        count = unreadable = 0
        for line, document in documents(read(options["file"])):
            count += 1
            try:
                if isinstance(document, BadDocument):
                    raise document
                message = decode(document, mapping)
            except (BadDocument, BadMessage) as error:
                unreadable += 1
                self.stderr.write(f"line {line}: {error}")
                continue
            if message.canceled:
                self.stderr.write(f"line {line}: canceled as sensor noise, so it has no outcome", str)
            else:
                outcome = calculate_outcome(message, table=options["table"], rules=rules)
                self.stdout.write(msgspec.json.encode(outcome).decode())
        if unreadable:
            raise CommandError(f"{unreadable} of {count} messages could not be read.")
        if not count:
            raise CommandError("The file holds no messages.")


def read_mapping(file: str) -> FieldMapping:
    try:
        return field_mapping.parse(json.loads(read(file)))
    except BadShape as bad:
        raise CommandError(f"--mapping {file}: {f'{bad.path}: ' if bad.path else ''}{bad.message}.") from None
    except (ValueError, RecursionError) as error:
        raise CommandError(f"--mapping {file} is not JSON: {error}.") from None


def parse_rules(assignments: list[str]) -> BlackjackRules:
    rules = BlackjackRules()
    for assignment in assignments:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals or name not in FIELDS:
            raise CommandError(f"--set {assignment}: expected NAME=VALUE, where NAME is one of {RULE_NAMES}.")
        try:
            parsed = convert(value, FIELDS[name], strict=False)
        except BadShape as bad:
            cause = (
                f"Choose {' or '.join(get_args(FIELDS[name]))}"
                if get_origin(FIELDS[name]) is Literal
                else bad.message
            )
            raise CommandError(f"--set {assignment}: {cause}.") from None
        rules = msgspec.structs.replace(rules, **{name: parsed})
    return rules
