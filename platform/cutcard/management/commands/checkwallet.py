import asyncio
import re
from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError

from cutcard.management import wallet_arguments
from settlement import operator_settings
from settlement.wallets.checker import run
from settlement.wallets.checker.made_up import Player
from settlement.wallets.client import Endpoint

#: This much of a secret is recognised, since a long answer is cut short and may end inside one.
SECRET_START = 8


class Command(BaseCommand):
    help = (
        "Test an operator's seamless wallet against every rule. It moves small amounts of one player's money "
        "and puts them back, so use a test player whom nothing else is using."
    )
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("url", metavar="URL", type=_url, help="the wallet_url, to which /debit and the like are added")
        wallet_arguments.add_secret(parser)
        add("--player", required=True, type=_text, metavar="ID", help="the player's external_id")
        add("--currency", required=True, type=_currency, metavar="C", help="the player's, such as EUR")
        add("--session", type=_text, metavar="TEXT", help="sent in balance and debit calls (null)")
        add("--table", type=_text, default="CHECK", metavar="CODE", help="the made-up rounds' table (CHECK)")
        add(
            "--timeout",
            type=_setting("wallet_timeout"),
            default="3",
            dest="timeout_ms",
            metavar="SECONDS",
            help="how long to wait for each answer (3)",
        )

    def handle(self, *, url: str, secret: str, timeout_ms: int, **options: Any) -> None:
        def say(line: str) -> None:
            key = secret.removeprefix("whsec_")  # a wallet's error page may quote it
            self.stdout.write(
                re.sub(rf"(whsec_)?{re.escape(key[:SECRET_START])}[\w+/=\\%]*", "[secret]", line)
            )

        player = Player(options["player"], options["currency"], options["session"], options["table"])
        say(f"Checking the wallet at {url}, with {player.external_id} in {player.currency}.\n\n")
        self.stdout.flush()
        report = asyncio.run(run.check(Endpoint(url, (secret,), timeout_ms / 1000), player))
        for line in _lines(report):
            say(line)
        if not report.passed:
            raise CommandError("The wallet has not passed.")


def _lines(report: run.Report) -> Iterator[str]:
    for name, sentence, verdict, evidence in report.results:
        yield f"{verdict:8} {name}" if verdict == "not run" else f"{verdict:8} {name:19} {sentence}"
        if evidence:
            yield f"{'':8} > {evidence}"
    counts = Counter(result.verdict for result in report.results)
    yield f"\n{counts['passed']} passed, {counts['FAILED']} failed, {counts['not run']} not run."
    if report.stopped:
        yield report.stopped
    if report.found is None:
        yield "No call that moves money was sent."
    elif report.left is None:
        yield f"The balance was {report.found}, and CANNOT BE READ now. Check the account by hand."
    elif report.left != report.found:
        yield f"The balance was {report.found}, and is LEFT AT {report.left}. Put it right by hand."
    else:
        yield f"The balance is {report.left}, as it was found."
    if report.unanswered:
        yield f"These calls got no answer, and may still move money: {', '.join(report.unanswered)}."


def _setting(name: str) -> Callable[[str], Any]:
    """Return a parser that takes what `setoperator` takes for this setting."""

    def parse(text: str) -> Any:
        try:
            return operator_settings.PARSERS[name](text.strip())
        except ValidationError as error:
            raise ArgumentTypeError(error.messages[0].replace(", or write none", "")) from None

    return parse


def _url(text: str) -> str:
    if url := _setting("wallet_url")(text):
        return str(url)
    raise ArgumentTypeError("Write it as https://host/path.")


def _text(text: str) -> str:
    if not (text and text.isprintable()):
        raise ArgumentTypeError("must be text with no control character")
    return text


def _currency(text: str) -> str:
    if not re.fullmatch("[A-Z0-9]{2,8}", text):
        raise ArgumentTypeError("must be 2 to 8 capital letters or digits, such as EUR")
    return text
