"""What players may see of a table and its rounds. Nothing else about either is ever sent to them."""

import math
import re
from datetime import datetime
from fractions import Fraction
from functools import lru_cache
from typing import Any

import msgspec
from django.utils import timezone
from msgspec import Struct

from common.times import iso_time
from rounds import table_health, table_settings
from rounds.games import GAMES
from rounds.models import Round, Status, Stream
from tables.models import Table

#: A currency's minor units in one base unit. Limits are published in hundredths and scaled per player.
HUNDREDTHS = Fraction(100)
#: A URL with any other scheme, especially `javascript:`, is never sent to clients.
PLAYABLE = re.compile(r"(https?|wss?|rtmps?|webrtc|agora)://", re.IGNORECASE)


class RoundView(Struct):
    id: int
    key: str | None
    number: int
    shoe: str
    status: str
    closes_at: str | None
    last_in_shoe: bool
    cards: dict[str, str | None]
    result: dict[str, Any] | None
    rev: int | None
    disputed: bool


class DealerView(Struct):
    id: str
    name: str
    photo_url: str | None = None


class VideoView(Struct):
    protocol: str
    auth: str
    url: str | None = None
    quality: str | None = None


class SpotView(Struct):
    spot: str
    label: str
    pays: str
    pay_table: dict[str, str]
    min: int
    max: int
    hold_multiple: int


class Offer(Struct, frozen=True):
    """Identifies a table's list of spots, which is long and seldom changes."""

    terms: str
    side_bets_closed: bool


class Shown(Struct):
    """A table as its players last saw it. Messages are differences between these; REST reads the latest."""

    name: str
    status: str
    dealer: DealerView | None
    video: list[VideoView]
    shoe: str | None
    round: RoundView | None
    offer: Offer
    private: bool = False


class TableView(Struct):
    code: str
    name: str
    game: str
    status: str
    dealer: DealerView | None
    video: list[VideoView]
    shoe: str | None
    round: RoundView | None
    spots: list[SpotView]
    version: int
    server_time: str
    private: bool = False
    #: Empty until the view is made a player's own, as its limits are.
    chips: list[int] = []


def cards(round_: Round) -> dict[str, str | None]:
    """Return a round's cards by position. A face-down card is None until a reveal or until settlement."""
    if round_.status == Status.SETTLED:
        return outcome_cards(round_, round_.outcome)
    return {pos: None if face_down else card for pos, card, face_down in round_.dealt}


def outcome_cards(round_: Round, outcome: object) -> dict[str, str | None]:
    """Return the cards of an outcome that the round is, or once was, settled on."""
    return dict(round_.rulebook.cards(round_.read(outcome)))


def round_view(round_: Round) -> RoundView:
    return RoundView(
        id=round_.pk,
        key=round_.key,
        number=round_.number,
        shoe=round_.shoe.key,
        status=str(round_.status),
        closes_at=iso_time(round_.cutoff) if round_.cutoff else None,
        last_in_shoe=round_.last_in_shoe,
        cards=cards(round_),
        result=round_.outcome,
        rev=round_.rev,
        disputed=round_.disputed,
    )


def show(table: Table, stream: Stream, *, paused: bool, now: datetime | None = None) -> Shown:
    """Build what players should see of a table now."""
    latest = stream.round if stream.round and stream.round.game == table.game else None
    video = msgspec.convert(stream.video, list[VideoView])
    for feed in video:
        feed.url = feed.url if PLAYABLE.match(feed.url or "") else None
    return Shown(
        name=table.name or stream.name or table.code,
        status=table_health.lobby_status(table, stream, paused=paused, now=now or timezone.now()),
        dealer=msgspec.convert(stream.dealer, DealerView) if stream.dealer else None,
        video=video,
        shoe=stream.shoe.key if stream.shoe else None,
        round=round_view(latest) if latest else None,
        offer=Offer(*table_health.offer(table, stream)),
        private=table.private,
    )


def last_shown(table: Table) -> Shown | None:
    return msgspec.json.decode(table.shown, type=Shown) if table.shown else None


def table_view(table: Table, shown: Shown, now: datetime, scale: Fraction = HUNDREDTHS) -> TableView:
    fields = msgspec.structs.asdict(shown)
    spots = _spots(fields.pop("offer"), scale)
    return TableView(
        code=table.code,
        game=table.game,
        spots=spots,
        version=table.version,
        server_time=iso_time(now),
        **fields,
    )


def lobby(now: datetime, scale: Fraction, **which: str) -> list[TableView]:
    tables = Table.objects.filter(**which).exclude(shown="").order_by("code")
    return [table_view(table, shown, now, scale) for table in tables if (shown := last_shown(table))]


def table_state(code: str, now: datetime, scale: Fraction) -> TableView | None:
    if not re.fullmatch(r"[A-Za-z0-9_.:-]+", code):
        return None
    return next(iter(lobby(now, scale, code=code)), None)


def versions() -> dict[str, int]:
    return dict(Table.objects.exclude(shown="").order_by("code").values_list("code", "version"))


def private_codes() -> set[str]:
    return set(Table.objects.filter(private=True).values_list("code", flat=True))


def last_versions(codes: set[str]) -> dict[str, int]:
    """Return the last version of each of these tables that is no longer in the lobby."""
    return dict(Table.objects.filter(shown="", code__in=codes).values_list("code", "version"))


def convert_limits(state_message: bytes, scale: Fraction) -> bytes:
    """Convert the limits in a published `table.state` message to one currency."""
    message = msgspec.json.decode(state_message)
    for spot in message["data"]["spots"]:
        spot["min"], spot["max"] = limits(spot["min"] / HUNDREDTHS, spot["max"] / HUNDREDTHS, scale)
    return msgspec.json.encode(message)


def limits(least: Fraction, most: Fraction, scale: Fraction) -> tuple[int, int]:
    """Convert limits from base units to minor units. The minimum rounds up and the maximum rounds down."""
    return math.ceil(least * scale), math.floor(most * scale)


@lru_cache(maxsize=1024)
def _spots(offer: Offer, scale: Fraction) -> list[SpotView]:
    settings = table_settings.for_betting(offer.terms)
    game = GAMES[settings.game]
    spots = []
    for name, spot in settings.open_spots(side_bets_closed=offer.side_bets_closed).items():
        pays = {line: f"{spot.pays[line].normalize():f}" for line in game.spots[name].pays}
        least, most = limits(Fraction(spot.min), Fraction(spot.max), scale)
        hold_multiple = game.hold_multiple(name, settings.rules)
        headline = next(iter(pays.values()))
        spots.append(SpotView(name, game.spots[name].label, headline, pays, least, most, hold_multiple))
    return spots


def roads(table: Table) -> dict[str, object]:
    """Return the roads (scoreboards) of the current shoe. Held and cancelled rounds are left out."""
    shoe = Stream.objects.select_related("shoe").get(source_table=table.source_table_id).shoe
    settled = Round.objects.filter(shoe=shoe, game=table.game, status=Status.SETTLED).order_by("number", "pk")
    game = GAMES[table.game]
    outcomes = [
        (n, msgspec.convert(o, game.result_type)) for n, o in settled.values_list("number", "outcome")
    ]
    ask = table_settings.for_betting(table.terms_id).ask_road
    return {"shoe": shoe and shoe.key, **game.roads(outcomes, ask=ask)}
