import re
import sqlite3
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from django.core.management import BaseCommand, CommandError

from cutcard.management import wallet_arguments
from settlement.wallets import reference


class Command(BaseCommand):
    help = "Run the reference seamless wallet on 127.0.0.1, until Ctrl-C. It needs no Cutcard database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        wallet_arguments.add_secret(parser)
        add("--port", type=_port, default=8100, help="the port to listen on, or 0 for any free one (8100)")
        add("--file", default="wallet.sqlite3", help="where it keeps balances and calls (wallet.sqlite3)")
        add(
            "--player",
            action="append",
            default=[],
            type=_account,
            dest="accounts",
            metavar="ID:CURRENCY=AMOUNT",
            help="a player's opening balance in minor units, as in alice:EUR=10000; "
            "one who is in the file already keeps their balance",
        )

    def handle(
        self, *, secret: str, port: int, file: str, accounts: list[tuple[str, str, int]], **options: Any
    ) -> None:
        try:
            wallet = reference.Wallet(file, secret)
            for account in accounts:
                wallet.open_account(*account)
        except sqlite3.Error as error:
            raise CommandError(f"Cannot keep a wallet in {file}: {error}.") from None
        try:
            server = reference.Server(wallet, port)
        except OSError as error:
            raise CommandError(f"Cannot listen on port {port}: {error.strerror}.") from None
        with server:
            self.stdout.write(f"The wallet is at {server.url}. Its source is {reference.__file__}")
            self.stdout.flush()
            server.serve_forever()


def _port(text: str) -> int:
    if not re.fullmatch("[0-9]{1,5}", text) or int(text) > 65535:
        raise ArgumentTypeError("must be from 0 to 65535")
    return int(text)


def _account(text: str) -> tuple[str, str, int]:
    if not (match := re.fullmatch(r"(.+):([A-Z0-9]+)=([0-9]{1,15})", text)):
        raise ArgumentTypeError("must be like alice:EUR=10000, with the amount in minor units")
    return match[1], match[2], int(match[3])
