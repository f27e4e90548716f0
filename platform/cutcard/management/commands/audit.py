from argparse import ArgumentParser, ArgumentTypeError
from contextlib import nullcontext
from itertools import chain
from typing import Any

from django.core.management import BaseCommand, CommandError

from common import replica
from cutcard.ops import keys
from settlement import audit
from settlement.models import Entry
from tables import log_chain


class Command(BaseCommand):
    help = "Prove the books from the ledger's rows, and name each difference. Safe while tables are playing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--log-head",
            type=_head,
            default=log_chain.START,
            metavar="HEAD",
            help="the staff log's head, as an earlier audit printed it: check that the log still leads to it",
        )
        parser.add_argument("--primary", action="store_true", help="do not use DATABASE_REPLICA_URL")

    def handle(
        self, *args: Any, log_head: log_chain.Head = log_chain.START, primary: bool = False, **options: Any
    ) -> None:
        found = 0
        with nullcontext() if primary else replica.reading():
            head = log_chain.head()  # first, so that the audit covers it
            for difference in chain(
                audit.differences(lambda check: self.stderr.write(f"Checking {check}", str)),
                log_chain.differences_from(log_head),
            ):
                self.stdout.write(difference)
                found += 1
        for missing in keys.missing():  # the books are sound without it
            self.stderr.write(missing)
        if found:
            raise CommandError(f"The audit found {found} difference{'s' * (found > 1)}.")
        if not Entry.objects.exists():
            self.stderr.write("The ledger is empty. Are DATABASE_URL and CUTCARD_HOME what the server uses?")
        self.stderr.write(f"The staff log's head is {head}", str)
        self.stdout.write("The audit is clean.")


def _head(text: str) -> log_chain.Head:
    try:
        return log_chain.Head.parse(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
