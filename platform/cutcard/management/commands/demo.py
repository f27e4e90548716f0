import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.utils import timezone

from common.errors import Refusal
from cutcard.simulator import demo_accounts, demo_operators
from cutcard.simulator.demo import UNBOUND_TABLE, Demo
from cutcard.web.server import serve

WELCOME = """
Cutcard is dealing, with play money.

  Play          {url}/play/
  In a casino   {casino}/casino/
  Back office   {url}/admin/
  Portal        {url}/operator/
  API           {url}/api/v1/docs

{logins}

{portal_logins}

Harbour Bets keeps its players' money in a seamless wallet. To play as one of them:

  {seamless_link}

Table {unbound} is waiting for a table admin to bind it. In about half a minute a misread
round reaches finance, large enough to need two people.

The data is kept in {home}. To prove its books, at any time:

  CUTCARD_HOME={quoted_home} {cutcard} audit

Ctrl-C stops the demo.
"""


class Command(BaseCommand):
    help = "Run Cutcard with simulated tables, play-money players and logins, on data of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="the port to listen on (8000)")

    def handle(self, *, port: int, **options: Any) -> None:
        if not settings.DEMO:
            raise CommandError("Start it as `cutcard demo`, which keeps its data apart from real data.")
        demo = Demo()
        logins = {
            "logins": _table("Role", demo_accounts.logins()),
            "portal_logins": _table("Portal of", demo.portal_logins),
        }

        def welcome(url: str) -> None:
            demo.start(url)
            home = str(settings.CUTCARD_HOME)
            places = {"url": url, "home": home, "quoted_home": shlex.quote(home)}
            places["cutcard"] = shlex.join([sys.executable, "-m", "cutcard"])  # it may not be on the PATH
            places["casino"] = demo_operators.casino_origin(url)
            places["seamless_link"] = _seamless_link(demo)
            self.stdout.write(WELCOME.format(unbound=UNBOUND_TABLE, **logins, **places))
            self.stdout.flush()

        serve(host="127.0.0.1", port=port, on_ready=welcome, jobs=demo.jobs)


def _seamless_link(demo: Demo) -> str:
    try:
        return f"{demo.url}/play/#token={demo.wallet.token(timezone.now())}"
    except Refusal as refusal:  # staff have suspended the operator
        return refusal.detail


def _table(heading: str, logins: Iterable[demo_accounts.Login]) -> str:
    rows = [(heading, "Username", "Password"), *logins]
    return "\n".join(
        f"  {role:16} {name:15} {password or '(as you changed it)'}" for role, name, password in rows
    )
