"""A camera's end-of-round message, as Cutcard holds it. `decoding` reads it from what the camera sent."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Literal, NamedTuple
from unicodedata import normalize
from uuid import UUID

from msgspec import UNSET, Meta, Struct, UnsetType, field

from common.parsing import described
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
MAX_TEXT = 100
MAX_LIST = 1000
MAX_DENOMINATION = 10**8

FINAL_PHASES = ("ROUND_OVER", "ROUND_CANCELED")
LEGACY_SURRENDER = "SURRENDER"
CARD_MISSING = "PLAYER_CARD_MISSING"
DIAGNOSTICS = (
    *("UNEXPECTED_CARD", "UNEXPECTED_CARD_DEALERS_TURN", "DEALER_SHOULD_DRAW", "DEALER_DREW_TOO_MANY"),
    *(CARD_MISSING, LEGACY_SURRENDER),
)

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
        max_length=MAX_TEXT,
        pattern=r"\A[^\x00\ud800-\udfff]*\Z",
        **described(phrases.SHORT_TEXT()),
    ),
]
Measure = Annotated[float, Meta(ge=-(10**6), le=10**6)]
_FRAMES = Meta(ge=-(10**12), le=10**12)
Frames = Annotated[int, _FRAMES] | Annotated[float, _FRAMES]
Certainty = Annotated[float, Meta(ge=0, le=1)]
Denomination = Annotated[float, Meta(ge=0, le=MAX_DENOMINATION)]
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
    tracking: Tracking | None = None

    @property
    def first_seen(self) -> float | None:
        return self.tracking.start if self.tracking else None

    def is_doubtful(self, min_certainty: float) -> bool:
        return self.certainty is not None and self.certainty < min_certainty


class Card(Reading):
    label: str
    keypoints: Corners | None = None
    rotation: Measure | None = None

    def __post_init__(self) -> None:
        self.label = self.label.upper().replace("T", "10")
        if self.label not in DECK:
            raise ValueError(phrases.NO_CARD())


class Money(Struct):
    """A chip or a banknote. The denomination is in euros, not cents, so a 2.50 chip is 2.5."""

    currency: Name = ""
    denomination: Denomination | None = None

    def __post_init__(self) -> None:
        self.currency = normalize("NFKC", self.currency).strip().upper()[:MAX_TEXT]


class ChipStack(Reading):
    lt: Point | None = None
    rb: Point | None = None
    chips: Annotated[list[Money], Meta(max_length=MAX_CHIPS)] | None = None


class Bill(Reading):
    label: Money | None = None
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
    frame: Frames | None = None

    def __post_init__(self) -> None:
        if self.date_time and self.date_time.tzinfo is None:
            self.date_time = self.date_time.replace(tzinfo=UTC)


class Diagnostic(Struct):
    """A warning from the vision system. Its other fields are kept only in the stored message."""

    type: Name = "UNKNOWN"


class UnreadMoney(NamedTuple):
    """A field that Cutcard does not know, and that looks as if it holds a bet or a payout."""

    name: str
    seat: int | None


class _Identified(Struct):
    id: UUID


class Message(_Identified, omit_defaults=True):
    phase: Phase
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
    # No camera sends these two. They say what could not be read.
    notes: list[str] = []
    unread_money: list[UnreadMoney] = []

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
