"""Simulated players. They bet over the public API, as any client does."""

import random
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

import httpx
import msgspec
from django.utils import timezone

from common.errors import Refusal
from cutcard.simulator import demo_accounts, demo_operators
from cutcard.simulator.demo_wallet import DemoWallet
from rounds.games import GAMES
from rounds.public_state import TableView
from settlement import players
from settlement.models import Player, PlayerToken

NAMES = ("amara", "bao", "carlos", "dmitri", "esra", "farah", "goro", "hana")
CLUB_NAMES = ("ligaya", "marco", "nina", "paolo")
HARBOUR_NAMES = ("rosa", "tariq", "uma")
# Money is in hundredths of a base unit.
STAKES = (5_00, 10_00, 10_00, 25_00, 25_00, 50_00, 100_00)
SIDE_STAKES = (1_00, 5_00, 10_00)
HIGH_STAKE = 2_500_00
TOP_UP = 20_000_00
LOOK_EVERY_S = 1.0
#: The chance that a bot bets, each time that it checks an open round.
BET_CHANCE = 0.06
SIDE_BET_CHANCE = 0.3


class _Lobby(msgspec.Struct):
    results: list[TableView]


class Bot:
    def __init__(
        self,
        name: str,
        client: httpx.Client,
        register: Callable[[str, datetime], Player] = demo_accounts.player,
        deposit: Callable[[Player, int, datetime], None] = demo_accounts.deposit,
    ) -> None:
        self.client, self.deposit = client, deposit
        self.player = register(name, timezone.now())
        self.last_bet_on: dict[str, int] = {}
        self.token = "none"
        with suppress(Refusal):  # its operator may be suspended
            self.sign_in()
            if not self.player.entries.exists():
                self.top_up()

    def in_own_money(self, hundredths: int) -> int:
        return int(hundredths * self.player.currency.scale / 100)

    def top_up(self) -> None:
        self.deposit(self.player, self.in_own_money(TOP_UP), timezone.now())

    def sign_in(self) -> None:
        PlayerToken.objects.filter(player=self.player).delete()
        self.token, _ = players.issue_token(self.player, now=timezone.now())

    def call(self, method: str, path: str, body: object = None) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self.token}", "Idempotency-Key": str(uuid.uuid4())}
        response = self.client.request(method, path, json=body, headers=headers)
        if response.status_code == httpx.codes.UNAUTHORIZED:
            self.sign_in()
        return response

    def lobby(self) -> list[TableView]:
        response = self.call("GET", "tables").raise_for_status()
        return msgspec.json.decode(response.content, type=_Lobby).results

    def consider(self, table: TableView) -> None:
        round_ = table.round
        if not (round_ and round_.status == "betting") or self.last_bet_on.get(table.code) == round_.id:
            return
        if stakes := self.choose(table):
            self.last_bet_on[table.code] = round_.id
            slip = {"round": round_.id, "bets": [{"spot": spot, "stake": n} for spot, n in stakes.items()]}
            if self.is_short_of_money(self.call("POST", "bets", slip)):
                self.top_up()
                self.call("POST", "bets", slip)

    def choose(self, table: TableView) -> dict[str, int]:
        if random.random() > BET_CHANCE:
            return {}
        stakes = {}
        for main, chance, amounts in ((True, 1, STAKES), (False, SIDE_BET_CHANCE, SIDE_STAKES)):
            spots = [spot for spot in table.spots if GAMES[table.game].spots[spot.spot].main == main]
            if spots and random.random() < chance:
                spot = random.choice(spots)
                stakes[spot.spot] = min(max(self.in_own_money(random.choice(amounts)), spot.min), spot.max)
        return stakes

    def is_short_of_money(self, response: httpx.Response) -> bool:
        return response.is_client_error and response.json()["code"] == "INSUFFICIENT_FUNDS"


class HighRoller(Bot):
    """Bets on one table's first spot in every round, so much that a correction needs two people."""

    def __init__(self, table_code: str, client: httpx.Client) -> None:
        super().__init__(demo_operators.HIGH_ROLLER, client)
        self.table_code = table_code

    def choose(self, table: TableView) -> dict[str, int]:
        spots = table.spots[:1] if table.code == self.table_code else []
        return {spot.spot: min(HIGH_STAKE, spot.max) for spot in spots}


def play(url: str, stop: threading.Event, *, high_table: str, wallet: DemoWallet | None = None) -> None:
    with httpx.Client(base_url=f"{url}/api/v1/", timeout=10, trust_env=False) as client:
        # The bots of a group have the same tables and limits, so one reads the lobby for all.
        groups: list[list[Bot]] = [
            [HighRoller(high_table, client)],
            [Bot(name, client) for name in NAMES],
            [Bot(name, client, demo_accounts.club_player) for name in CLUB_NAMES],
        ]
        if wallet:
            groups.append([Bot(name, client, wallet.player, wallet.deposit) for name in HARBOUR_NAMES])
        while not stop.wait(LOOK_EVERY_S):
            for bots in groups:
                # Staff may block a bot or pause a table at any moment: a bot that is refused skips the round.
                with suppress(httpx.HTTPError, Refusal):
                    for table in random.choice(bots).lobby():
                        for bot in bots:
                            bot.consider(table)
