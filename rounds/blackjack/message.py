"""The vision system's end-of-round message. This is the only module that knows its field names.

A name marked `# ours` is not in the vendor's description. If the vendor uses another name, give that field a
`field(name="...")`: nothing outside this module changes.
"""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import UNSET, Meta, Struct, UnsetType, ValidationError, convert, field

from common.parsing import described, explain
from common.phrases import number
from rounds.blackjack import phrases
from rounds.games.cards import DECK

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 32
MAX_SEATS = 32
MAX_HANDS = 8
MAX_CARDS = 32
MAX_CHIP_STACKS = 32
MAX_CHIPS = 200
MAX_NAMES = 32
MAX_LIST = 1000
MAX_DENOMINATION = 10**8

FINAL_PHASES = ("ROUND_OVER", "ROUND_CANCELED")
LEGACY_SURRENDER = "SURRENDER"
CARD_MISSING = "PLAYER_CARD_MISSING"

# msgspec gives the place of an error only as the end of its text.
_PLACE = re.compile(r" - at (?:`key` in )?`\$\.?([^`]*)`\Z")

Phase = Literal[
    "EMPTY",
    "PRE_FIRST_CARDS",
    "FIRST_CARDS",
    "PLAYERS_TURN",
    "DEALERS_TURN",
    "DEALER_MAYBE_DONE",
    "DEALER_DONE",
    "ROUND_OVER",
    "ROUND_CANCELED",
]
# JSON can encode NUL and half a surrogate pair. PostgreSQL, where outcomes are kept, stores neither.
Name = Annotated[
    str,
    Meta(
        max_length=100,
        pattern=r"\A[^\x00\ud800-\udfff]*\Z",
        **described(phrases.SHORT_TEXT()),
    ),
]
Measure = Annotated[float, Meta(ge=-(10**6), le=10**6)]
_FRAMES = Meta(ge=-(10**12), le=10**12)
Frames = Annotated[int, _FRAMES] | Annotated[float, _FRAMES]
Certainty = Annotated[float, Meta(ge=0, le=1)]
Point = tuple[Measure, Measure]
Corners = tuple[Point, Point, Point, Point]


class BadMessage(ValueError):
    """The message cannot be read. `path` says where, and is empty if the whole message is wrong."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__(f"{path}: {message}" if path else message)
        self.path = path
        self.message = message


class Tracking(Struct):
    start: Frames | None = None
    stop: Frames | None = None
    hit_counter_max: Frames | None = None


class Reading(Struct, kw_only=True):
    """An object that the camera tracked.

    In old recordings `certainty` is None, which means unknown, not low.
    """

    certainty: Certainty | None = None
    tracking: Tracking | None = None  # ours

    @property
    def first_seen(self) -> float | None:
        return self.tracking.start if self.tracking else None

    def is_doubtful(self, min_certainty: float) -> bool:
        return self.certainty is not None and self.certainty < min_certainty


class Card(Reading):
    label: str  # ours
    keypoints: Corners | None = None
    rotation: Measure | None = None

    def __post_init__(self) -> None:
        self.label = self.label.upper().replace("T", "10")
        if self.label not in DECK:
            raise ValueError(phrases.NO_CARD())


class Money(Struct):
    """A chip or a banknote. The denomination is in euros, not cents, so a 2.50 chip is 2.5."""

    currency: Name = ""
    denomination: Annotated[float, Meta(ge=0, le=MAX_DENOMINATION)] | None = None

    def __post_init__(self) -> None:
        self.currency = self.currency.strip().upper()


class ChipStack(Reading):
    lt: Point | None = None
    rb: Point | None = None
    chips: Annotated[list[Money], Meta(max_length=MAX_CHIPS)] | None = None


class Bill(Reading):
    label: Money | None = None  # ours
    keypoints: Corners | None = None
    rotation: Measure | None = None


ChipStacks = Annotated[list[ChipStack], Meta(max_length=MAX_CHIP_STACKS)]
SideBets = Annotated[dict[Name, ChipStacks], Meta(max_length=MAX_NAMES)]


class Stack(Struct):
    """A hand: its cards, and the chips that are bet on it."""

    cards: Annotated[list[Card], Meta(min_length=1, max_length=MAX_CARDS)]
    is_doubled: bool = False
    main_bet_stacks: ChipStacks = []
    back_bet_stacks: ChipStacks = []
    settled_early: Literal["SURRENDERED", "EVEN_MONEY"] | None = None
    surrendered: bool | UnsetType | None = UNSET  # how old recordings say SURRENDERED

    def __post_init__(self) -> None:
        if self.surrendered is True and self.settled_early is None:
            self.settled_early = "SURRENDERED"


class Player(Struct):
    stacks: Annotated[list[Stack], Meta(max_length=MAX_HANDS)] = []
    initial_bets: ChipStacks = []
    payout_stacks: ChipStacks = []
    side_bets: SideBets = {}

    def bets_and_payouts(self) -> Iterator[ChipStack]:
        """Yield this round's chip stacks. `initial_bets` are left out: they may be for the next round."""
        for stack in self.stacks:
            yield from stack.main_bet_stacks
            yield from stack.back_bet_stacks
        for chip_stacks in self.side_bets.values():
            yield from chip_stacks
        yield from self.payout_stacks


class Dealer(Struct):
    stack: Stack | None = None


class Timestamp(Struct):
    """A time on the camera's clock.

    The clock may be in any time zone, so only the difference between two timestamps is meaningful.
    """

    date_time: datetime | None = None
    frame: Frames | None = None  # ours

    def __post_init__(self) -> None:
        if self.date_time and self.date_time.tzinfo is None:
            self.date_time = self.date_time.replace(tzinfo=UTC)


class Diagnostic(Struct):
    """A warning from the vision system. Its other fields are kept only in the stored message."""

    type: Name = "UNKNOWN"  # ours


class _Identified(Struct):
    id: UUID


class Message(_Identified):
    phase: Phase  # ours
    players: Annotated[list[Player], Meta(max_length=MAX_SEATS)]
    dealer: Dealer
    layout_side_bets: SideBets = {}
    lifetime: Frames | None = None
    diagnostics: Annotated[list[Diagnostic], Meta(max_length=MAX_LIST)] = []
    initialized_ts: Timestamp | None = None
    phase_timestamps: Annotated[
        dict[Name, Annotated[list[Timestamp], Meta(max_length=MAX_LIST)]], Meta(max_length=MAX_NAMES)
    ] = field(default_factory=dict)
    cash: Annotated[list[Bill], Meta(max_length=MAX_LIST)] = []

    @property
    def canceled(self) -> bool:
        """Tell whether the message is sensor noise, which is not a round and has no outcome."""
        return self.phase == "ROUND_CANCELED"

    @property
    def has_chip_stacks(self) -> bool:
        """Tell whether the message has any chips. It has none if the table's camera does not detect chips."""
        return any(self.layout_side_bets.values()) or any(
            player.initial_bets or list(player.bets_and_payouts()) for player in self.players
        )


def decode(raw: bytes) -> Message:
    """Read a final message, or raise BadMessage."""
    try:
        message = convert(_parse(raw), Message)
    except ValidationError as error:
        place = _PLACE.search(str(error))
        raise BadMessage(place[1] if place else "", explain(error, Message).message) from None
    except UnicodeEncodeError:
        raise BadMessage("", phrases.LONE_SURROGATE()) from None
    if message.phase not in FINAL_PHASES:
        raise BadMessage("phase", phrases.NOT_FINAL(phase=message.phase))
    return message


def id_in(raw: bytes) -> UUID | None:
    """Return a message's id, even if the rest of it is invalid, or None if the id cannot be read."""
    try:
        return convert(_parse(raw), _Identified).id
    except ValueError:
        return None


def _parse(raw: bytes) -> object:
    if len(raw) > MAX_BYTES:
        raise BadMessage("", phrases.TOO_LARGE(bytes=number(len(raw), "d"), most=number(MAX_BYTES, "d")))
    too_deep = BadMessage("", phrases.TOO_DEEP(most=MAX_DEPTH))
    try:
        # msgspec's parser would refuse a whole round over a NaN or a broken string in a field we never read.
        document: object = json.loads(raw)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise BadMessage("", phrases.NOT_JSON(error=error)) from None
    if _is_too_deep(document):
        raise too_deep
    return document


def _is_too_deep(document: object) -> bool:
    level = [document]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
    return any(isinstance(value, dict | list) for value in level)
