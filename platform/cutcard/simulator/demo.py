"""The demo's studio: tables that deal through the real feed, and one round that goes wrong."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import ClassVar

import httpx
from django.db.models import Q
from django.utils import timezone
from standardwebhooks import Webhook

from cutcard.simulator import camera, demo_accounts, demo_bots, demo_operators
from cutcard.simulator.demo_operators import PRIVATE_TABLE
from cutcard.simulator.demo_wallet import DemoWallet
from cutcard.simulator.faults import Fault
from cutcard.simulator.feed_client import FeedClient
from cutcard.simulator.script import Script
from cutcard.simulator.steps import Step
from cutcard.simulator.stream import FeedError
from rounds import binding
from rounds.games import GAMES
from settlement.models import Dispute
from tables import phrases
from tables.models import Table
from tables.staff_log import Act

logger = logging.getLogger("cutcard.studio.demo")  # the released name

HIGH_TABLE = "B002"
BLACKJACK_TABLE = "BJ1"
UNBOUND_TABLE = "B003"
#: When to try a misread, in rounds after `head_start`. The gaps leave time for a try to open its dispute.
MISREAD_AFTER = (0, 2, 4)


@dataclass
class DemoScript(Script):
    #: How many first rounds are dealt without waiting, so that the roads are not empty at the start.
    head_start: int = 0
    wants_misread: Callable[[], bool] = lambda: False

    def steps(self, run: str = "1") -> Iterator[Step]:
        played = -self.head_start
        for step in super().steps(run):
            yield replace(step, wait=0) if played < 0 else step
            if step.type == "round.result":
                played += 1
                if played in MISREAD_AFTER and self.wants_misread():
                    self.queue_fault(Fault.WRONG_WINNER)


class Demo:
    #: The server's URL, and the seamless operator's wallet. `start` sets them, before the jobs run.
    url: str
    wallet: DemoWallet
    #: The one that this process has started, for the sample casino's pages.
    running: ClassVar["Demo"]

    def __init__(self) -> None:
        self.started_at = timezone.now()
        self.source, self.token = demo_accounts.studio(self.started_at)
        self.portal_logins = demo_accounts.portal_logins(self.started_at)
        #: The source's tables that are bound as soon as they are discovered.
        self.to_bind = ["B001", HIGH_TABLE, "D001", "N001", PRIVATE_TABLE, BLACKJACK_TABLE]
        self.jobs = [self.deal, self.send_camera_rounds, self.bind, self.bet, self.follow_secret]

    def start(self, url: str) -> None:
        self.url, self.wallet = url, DemoWallet(timezone.now())
        demo_operators.allow_framing(demo_operators.casino_origin(url), timezone.now())
        Demo.running = self

    def scripts(self) -> list[Script]:
        baccarat = GAMES["baccarat"]
        return [
            DemoScript(baccarat, "B001", "Emerald Baccarat", bet_seconds=18, head_start=32),
            DemoScript(
                baccarat,
                HIGH_TABLE,
                "Speed Baccarat",
                bet_seconds=10,
                pace=0.7,
                head_start=20,
                wants_misread=self.lacks_a_dispute,
            ),
            DemoScript(GAMES["dragontiger"], "D001", "Dragon Tiger", bet_seconds=14, head_start=36),
            DemoScript(GAMES["niuniu"], "N001", "Golden Bull Niuniu", bet_seconds=18, head_start=6),
            DemoScript(baccarat, PRIVATE_TABLE, "Lotus Salon", bet_seconds=18, head_start=6),
            Script(baccarat, UNBOUND_TABLE, "Ruby Baccarat"),
        ]

    def lacks_a_dispute(self) -> bool:
        waiting_or_new = Q(closed_at=None) | Q(opened_at__gte=self.started_at)
        return not Dispute.objects.filter(waiting_or_new, kind=Dispute.Kind.CORRECTION).exists()

    def deal(self, stop: threading.Event) -> None:
        with self.feed_client() as feed:
            feed.run(self.scripts(), stop)

    def send_camera_rounds(self, stop: threading.Event) -> None:
        """Send the blackjack camera's rounds. They go over HTTP, so that the demo needs no broker."""
        table = camera.Camera(BLACKJACK_TABLE, faults=True)
        if not Dispute.objects.filter(kind=Dispute.Kind.FINDING, closed_at=None).exists():
            table.head_start = (None, None, "overpay", None, None)
        with self.feed_client() as feed:
            camera.send_rounds(feed, [table], stop)

    @contextmanager
    def feed_client(self) -> Iterator[FeedClient]:
        try:
            # With a transport of its own, httpx ignores any proxy that the environment names.
            yield FeedClient(self.url, self.token, transport=httpx.HTTPTransport())
        except FeedError as error:
            logger.warning("The simulated studio has stopped until the demo is started again. %s", error)

    def bind(self, stop: threading.Event) -> None:
        """Bind the demo's tables as they are discovered.

        A table keeps its code when staff unbind it, so it is not bound again.
        """
        while waiting := set(self.to_bind) - set(Table.objects.values_list("code", flat=True)):
            for found in self.source.source_tables.filter(name__in=waiting, table=None).exclude(game=""):
                act = Act(None, timezone.now(), phrases.BY_THE_DEMO())
                binding.bind(found, code=found.name, private=found.name == PRIVATE_TABLE, act=act)
            if stop.wait(0.25):
                return

    def bet(self, stop: threading.Event) -> None:
        demo_bots.play(self.url, stop, high_table=HIGH_TABLE, wallet=self.wallet)

    def follow_secret(self, stop: threading.Event) -> None:
        """Give the wallet a new secret when staff make one, as the operator's engineer would."""
        while not stop.wait(1):
            if secret := demo_operators.harbour().wallet_secret:
                self.wallet.webhook = Webhook(secret)
