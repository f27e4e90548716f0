"""A studio that deals and players who bet, so that a test reads as a story.

    studio.open()
    alice.bet(banker=1000)
    studio.result("2C 4H 3D 2S 10S")
    assert alice.net == 950

Events go in over HTTP and are worked off at once, unless `studio.workers_up` is false. Time stands still
unless a test moves `clock`, except that a stopping event first lets the margin pass.
"""

import itertools
import json
from datetime import UTC, datetime, timedelta
from functools import cache

import msgspec
import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from common import prepared
from common.errors import Refusal
from common.times import iso_time
from cutcard import pipeline
from rounds import binding
from rounds.games import GAMES, niuniu
from rounds.games.base import Rules
from rounds.models import Notice, Round, Stream
from settlement import audit, ledger, players
from settlement.models import Bet, Currency, Operator, Player, Wallet
from tables.models import Incident, Source, SourceTable, Table
from tables.sources import add_source
from tables.staff_log import Act
from tests.support import bus
from tests.support.api import Api, client_with

BANKER_SIX = "2C 4H 3D 2S 10S"
PLAYER_NINE = "4C 2H 5D 3S"
TIE = "4C 5H 4D 3S"
#: F, then the banker's five cards and each seat's: the banker has 8, and the seats 9, 3 and 10.
NIUNIU = "7H  KS QD 10C 3S 5H  4C 6D JS 9C KH  2D 8S QC AH 2C  7D 3H KD 5C 5D"
POSITIONS = {
    "baccarat": ["P1", "B1", "P2", "B2", "P3", "B3"],
    "dragontiger": ["D", "T"],
    "niuniu": ["F", *(f"{hand}-{n}" for hand in ("B", "P1", "P2", "P3") for n in range(1, 6))],
}


class Clock:
    def __init__(self):
        self.now = datetime.now(UTC).replace(microsecond=0)

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)

    def stamp(self, seconds=0):
        """Return the time `seconds` from now, in the feed's format."""
        return iso_time(self.now + timedelta(seconds=seconds))


def cards_of(text, game="baccarat"):
    """Cards in the order of POSITIONS. A dash leaves a position empty."""
    return {pos: card for pos, card in zip(POSITIONS[game], text.split(), strict=False) if card != "-"}


def result_of(text, game="baccarat", *, special_hands=False, **declared):
    """The true result of a legal deal, with any field that is `declared` otherwise."""
    result = _true_result(text, game, special_hands)
    assert result, f"{text} is no whole, legal deal"
    return msgspec.to_builtins(result) | declared


@cache
def _true_result(text, game, special_hands):
    return GAMES[game].result_of(cards_of(text, game), Rules(special_hands=special_hands))


@prepared.compiled
def _streams_of(source_id):
    return Stream.objects.filter(source_table__source_id=source_id).values_list("pk")


class Studio:
    """One table of one source. Each method that sends an event returns its ack."""

    def __init__(
        self, clock, *, game="baccarat", table="B001", trust="manual", beside=None, bind=True, **settings
    ):
        self.clock, self.game, self.name = clock, game, table
        if beside:
            self.source, self.token = beside.source, beside.token
        else:
            self.source = Source(name=f"Studio {Source.objects.count() + 1}", trust=trust)
            self.token = add_source(self.source, act=self.act())
        self.http = client_with(self.token)
        self.seq, self.shoe, self.number, self.rev = 0, "S1", 0, 1
        self.workers_up = True
        self.info()
        if bind:
            self.bind(**settings)

    def act(self, by=None, reason="A test."):
        return Act(by=by, now=self.clock(), reason=reason)

    def bind(self, code=None, **settings):
        """Bind the table. A setting's name has two underscores for a dot: `tie__max="5.00"`."""
        changes = {name.replace("__", "."): value for name, value in settings.items()}
        return binding.bind(self.source_table, code=code or self.name, changes=changes, act=self.act())

    def set_source(self, **fields):
        Source.objects.filter(pk=self.source.pk).update(**fields)
        self.source.refresh_from_db()

    def event(self, type, data=None, **envelope):
        """The stream's next event, not yet sent. It is about the current round unless told otherwise."""
        self.seq += 1
        event = {"v": 1, "type": type, "table": self.name, "seq": self.seq, "prev": self.seq - 1}
        event |= {"ts": self.clock.stamp(), "game": self.game, "data": data or {}}
        if type.startswith(("shoe.", "round.", "card", "reveal")):
            event["shoe"] = envelope.get("shoe", self.shoe)
        if type.startswith(("round.", "card", "reveal")):
            number = envelope.get("round", self.number)
            event |= {"round": number, "roundKey": f"{self.name}-{event['shoe']}-{number}"}
        return event | envelope

    def post(self, *events):
        response = self.http.post("/ingest/v1/events", json.dumps(events), content_type="application/json")
        assert response.status_code == 200, response.content
        if self.workers_up:
            self.work()
        return response.json()["acks"]

    def send(self, type, data=None, **envelope):
        return self.post(self.event(type, data, **envelope))[0]

    def heartbeat(self, skew_seconds=0):
        body = {"ts": self.clock.stamp(-skew_seconds)}
        return self.http.post("/ingest/v1/heartbeat", body, content_type="application/json").json()

    def work(self):
        """Do the workers' waiting work. A crash is raised here rather than parked."""
        for (stream_id,) in _streams_of(self.source.pk):
            while pipeline.step(stream_id, limit=pipeline.EVENTS_PER_STEP, now=self.clock()):
                bus.commit()
        bus.commit()

    def wait(self, seconds):
        self.clock.advance(seconds)
        if self.workers_up:
            pipeline.sweep(self.clock())
            self.work()

    def info(self, countdown=True, **data):
        capabilities = {"cardByCard": True, "countdown": countdown, "snapshot": True}
        return self.send(
            "table.info", {"name": self.name, "game": self.game, "capabilities": capabilities} | data
        )

    def new_shoe(self, shoe=None):
        self.shoe, self.number = shoe or f"S{int(self.shoe[1:]) + 1}", 0
        return self.send("shoe.start")

    def open(self, seconds=20, **data):
        """Open the next round."""
        self.number, self.rev = self.number + 1, 1
        return self.send("round.open", {"closesAt": self.clock.stamp(seconds)} | data)

    def stop(self, type, data=None, **envelope):
        self.clock.advance(2)
        return self.send(type, data, **envelope)

    def close(self, **envelope):
        return self.stop("round.close", **envelope)

    def card(self, pos, card, face_down=False, **envelope):
        return self.stop("card", {"pos": pos, "card": card, "faceDown": face_down}, **envelope)

    def deal(self, text, face_down=False):
        """Send every card of a deal, in order."""
        cards = cards_of(text, self.game)
        order = dict.fromkeys(["F", *niuniu.deal_order(cards["F"])]) if self.game == "niuniu" else cards
        self.clock.advance(2)
        deal = [{"pos": pos, "card": cards[pos], "faceDown": face_down and pos != "F"} for pos in order]
        return self.post(*(self.event("card", data) for data in deal))

    def reveal(self, *hands):
        return self.stop("reveal", {"hands": hands})

    def result(self, result, complete=True, **envelope):
        """Send the result. `result` is a deal's cards as text, or the feed's own shape."""
        return self.stop("round.result", {"rev": 1, **self._outcome(result, complete)}, **envelope)

    def correct(self, result, complete=True, rev=None, **envelope):
        self.rev = rev or self.rev + 1
        data = {"rev": self.rev, "reason": "misread", **self._outcome(result, complete)}
        return self.stop("round.correct", data, **envelope)

    def cancel(self, reason="misdeal", **envelope):
        return self.stop("round.cancel", {"reason": reason}, **envelope)

    def snapshot(self, phase="idle", history=(), lost=0, **data):
        """Skip `lost` events, and send a snapshot. `history` is (round, result) pairs."""
        self.seq += lost
        entries = [
            {"round": number, "result": self._outcome(result, True)["result"]} for number, result in history
        ]
        state = {"status": "open", "phase": phase, "shoe": self.shoe, "history": entries, "gap": bool(lost)}
        if phase != "idle":
            state |= {"round": self.number, "roundKey": self.key}
        return self.stop("table.snapshot", state | data)

    def _outcome(self, result, complete):
        return {
            "complete": complete,
            "result": result_of(result, self.game) if isinstance(result, str) else result,
        }

    @property
    def key(self):
        return f"{self.name}-{self.shoe}-{self.number}"

    @property
    def source_table(self):
        return SourceTable.objects.get(source=self.source, name=self.name)

    @property
    def table(self):
        return Table.objects.get(source_table__source=self.source, source_table__name=self.name)

    @property
    def round(self):
        return Round.objects.get(source_table__source=self.source, source_table__name=self.name, key=self.key)

    @property
    def dispute(self):
        """The current round's open dispute, or None."""
        return self.round.disputes.filter(closed_at=None, player=None).first()

    @property
    def incidents(self):
        return list(Incident.objects.filter(source=self.source).order_by("pk").values_list("code", flat=True))

    @property
    def notices(self):
        notices = Notice.objects.filter(source_table=self.source_table).order_by("pk")
        return list(notices.values_list("code", flat=True))

    @property
    def pushed(self):
        return bus.messages(f"table:{self.table.code}")


class Bettor:
    """A player with money, who bets on `studio`'s current round unless given another."""

    def __init__(self, studio, name, *, funds=100_000, currency="FUN", operator="Casino"):
        self.studio, self.funds, self.keys = studio, funds, (f"key-{n}" for n in itertools.count(1))
        now = studio.clock()
        operator = Operator.objects.get_or_create(name=operator)[0]
        currency = Currency.objects.get(pk=currency)
        self.player, _ = players.register(operator, external_id=name, currency=currency, now=now)
        self.token, _ = players.issue_token(self.player, now=now, life=timedelta(days=90))
        if funds:
            ledger.transfer(self.player, amount=funds, key="funds", now=now)

    def bet(self, round=None, key=None, **stakes):
        """Place a slip and return its receipt, or raise a Refusal."""
        wagers = [{"spot": spot, "stake": stake} for spot, stake in stakes.items()]
        slip = {"round": (round or self.studio.round).pk, "bets": wagers}
        response = self.api.post("bets", slip, key=key or next(self.keys))
        answer = response.json()
        if response.status_code != 201:
            raise Refusal(answer["code"], answer["detail"], response.status_code)
        return answer

    @property
    def api(self):
        return Api(self.token)

    def refusal(self, round=None, key=None, **stakes):
        """The code that the bet is refused with, or None if it is taken."""
        try:
            self.bet(round, key, **stakes)
        except Refusal as refusal:
            return refusal.code
        return None

    def withdraw(self, amount):
        ledger.transfer(self.player, amount=-amount, key=next(self.keys), now=self.studio.clock())
        self.funds -= amount

    @property
    def balance(self):
        return Wallet.objects.get(player=self.player).balance

    @property
    def net(self):
        """The balance, less what was paid in."""
        return self.balance - self.funds

    @property
    def bets(self):
        return list(Bet.objects.filter(player=self.player).order_by("pk"))

    @property
    def pushed(self):
        return bus.messages(f"player:{self.player.pk}")


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(timezone, "now", clock)
    return clock


@pytest.fixture
def make_studio(db, clock, settings, request):
    """Make studios for one test, and audit the ledger after it, if it had a player."""
    settings.LIVE_BUS = bus.__name__
    bus.published.clear()
    yield lambda **options: Studio(clock, **options)
    if not request.node.get_closest_marker("cooks_the_books") and Player.objects.exists():
        assert list(audit.differences()) == []


@pytest.fixture
def studio(make_studio):
    return make_studio()


@pytest.fixture
def alice(studio):
    return Bettor(studio, "alice")


@pytest.fixture
def bob(studio):
    return Bettor(studio, "bob")


@pytest.fixture
def staff(db):
    """`staff("name")` is a user to act as."""
    return lambda name: User.objects.get_or_create(username=name, is_staff=True)[0]
