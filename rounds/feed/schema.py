"""The events of the feed, as types. `parse` is the only way from JSON to one of them."""

from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct

from common.leniency import RFC_3339, read_time
from common.parsing import BadShape, convert, described
from common.phrases import LIST, Text, term
from rounds.feed import phrases, spelling
from rounds.games import GAMES
from rounds.games.base import Game
from rounds.games.cards import Card

VERSION = 1


def _matching(pattern: str, description: Text, least: int | None = None, most: int | None = None) -> Meta:
    # A long text's limits are not in its pattern, because Go refuses to count beyond 1,000 there.
    return Meta(pattern=rf"^{pattern}\Z", min_length=least, max_length=most, **described(description))


def _text(least: int, most: int) -> Meta:
    # PostgreSQL cannot store a NUL. `rounds.feed.framing` reads a lone surrogate as one.
    description = phrases.TEXT(least=least, most=most)
    return _matching(r"[^\x00]*", description, least, most)


Name = Annotated[str, _matching("[A-Za-z0-9_.:-]{1,64}", phrases.NAME(most=64))]
RoundKey = Annotated[str, _matching("[A-Za-z0-9_.:-]{1,128}", phrases.NAME(most=128))]
Timestamp = Annotated[str, _matching(RFC_3339, phrases.TIMESTAMP())]
Seq = Annotated[int, Meta(ge=1, le=2**63 - 1)]
Prev = Annotated[int, Meta(ge=0, le=2**63 - 1)]
RoundNumber = Annotated[int, Meta(ge=1, le=100_000)]
Decks = Annotated[int, Meta(ge=1, le=16)]
Label = Annotated[str, _text(1, 128)]
Note = Annotated[str, _text(0, 500)]
if TYPE_CHECKING:
    GameName = str
else:
    GameName = Literal[tuple(GAMES)]
TableStatus = Literal["open", "paused", "maintenance", "closed"]
#: JSON until `parse` has read it as the game's own result type.
Result = Annotated[Any, Meta(description="The game's result.")]


def parse_time(text: str, path: str) -> datetime:
    try:
        return read_time(text)
    except ValueError:
        raise BadShape(path, phrases.NO_SUCH_TIME(name=path.rpartition(".")[2])) from None


class Shape(Struct, rename="camel", dict=True):
    pass


class Dealer(Shape):
    id: Annotated[str, _text(1, 64)]
    name: Label
    photo_url: Annotated[str, _matching(r"https://[^\x00]+", phrases.HTTPS_URL(), most=2048)] | None = None


class Video(Shape):
    protocol: Literal["webrtc", "flv", "hls", "agora", "whep"]
    auth: Literal["none", "token", "referer"]
    url: Annotated[str, _text(0, 2048)] | None = None
    quality: Literal["sd", "hd"] | None = None


class Capabilities(Shape):
    card_by_card: bool
    countdown: bool
    snapshot: bool


class InfoData(Shape):
    name: Label
    game: GameName
    capabilities: Capabilities
    decks: Decks | None = None
    dealer: Dealer | None = None
    video: Annotated[list[Video], Meta(max_length=8)] | None = None


class StatusData(Shape):
    status: TableStatus
    reason: Note | None = None


class HistoryEntry(Shape):
    round: RoundNumber
    result: Result


class SnapshotData(Shape):
    status: TableStatus
    phase: Literal["idle", "betting", "closed", "result"]
    history: Annotated[list[HistoryEntry], Meta(max_length=200)]
    gap: bool
    shoe: Name | None = None
    round: RoundNumber | None = None
    round_key: RoundKey | None = None
    closes_at: Timestamp | None = None

    @property
    def shows_betting(self) -> bool:
        """Tell whether the snapshot shows an open table betting on a round that is later than its history."""
        ahead = self.round is None or all(entry.round < self.round for entry in self.history)
        return self.phase == "betting" and self.status == "open" and ahead


class DealerData(Shape):
    dealer: Dealer


class ShoeStartData(Shape):
    decks: Decks | None = None


class ShoeEndData(Shape):
    rounds: Annotated[int, Meta(ge=0, le=100_000)]


class OpenData(Shape):
    closes_at: Timestamp | None = None
    bet_seconds: Annotated[int, Meta(ge=1, le=600)] | None = None
    last_in_shoe: bool | None = None
    dealer: Dealer | None = None


class CardData(Shape):
    pos: str
    card: Card
    face_down: bool | None = None


class RevealData(Shape):
    hands: Annotated[list[str], Meta(min_length=1, max_length=4)]


class ResultData(Shape):
    rev: Literal[1]
    complete: bool
    result: Result


class CorrectionData(Shape):
    rev: Annotated[int, Meta(ge=2, le=2**31 - 1)]
    complete: bool
    result: Result
    reason: Note


class CancelData(Shape):
    reason: Literal["misdeal", "dealer_error", "device_error", "table_closed", "other"]
    note: Note | None = None


class Heartbeat(Shape):
    ts: Timestamp


class Link(Shape):
    """An event's place in its stream's chain."""

    table: Name
    seq: Seq
    prev: Prev


class Envelope(Link):
    v: Literal[1]
    ts: Timestamp

    @cached_property
    def sent_at(self) -> datetime:
        return parse_time(self.ts, "ts")


class UnknownEvent(Envelope):
    type: str
    data: dict[str, Any]


class TableEvent(Envelope, tag_field="type"):
    game: GameName

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def rulebook(self) -> Game[Any]:
        return GAMES[self.game]


class ShoeEvent(TableEvent):
    shoe: Name


class RoundEvent(ShoeEvent):
    round: RoundNumber
    round_key: RoundKey


class TableInfo(TableEvent, tag="table.info"):
    data: InfoData


class StatusChange(TableEvent, tag="table.status"):
    data: StatusData


class Snapshot(TableEvent, tag="table.snapshot"):
    data: SnapshotData


class DealerChange(TableEvent, tag="dealer.change"):
    data: DealerData


class ShoeStart(ShoeEvent, tag="shoe.start"):
    data: ShoeStartData


class ShoeEnd(ShoeEvent, tag="shoe.end"):
    data: ShoeEndData


class RoundOpen(RoundEvent, tag="round.open"):
    data: OpenData


class RoundClose(RoundEvent, tag="round.close"):
    data: Shape


class CardDealt(RoundEvent, tag="card"):
    data: CardData


class Reveal(RoundEvent, tag="reveal"):
    data: RevealData


class RoundResult(RoundEvent, tag="round.result"):
    data: ResultData


class RoundCorrect(RoundEvent, tag="round.correct"):
    data: CorrectionData


class RoundCancel(RoundEvent, tag="round.cancel"):
    data: CancelData


EVENT_TYPES: dict[str, type[TableEvent]] = {
    str(kind.__struct_config__.tag): kind
    for kind in (
        *(TableInfo, StatusChange, Snapshot, DealerChange, ShoeStart, ShoeEnd),
        *(RoundOpen, RoundClose, CardDealt, Reveal, RoundResult, RoundCorrect, RoundCancel),
    )
}


def read_link(value: object) -> Link:
    return _in_order(convert(value, Link))


def type_of(value: object) -> type[TableEvent] | type[UnknownEvent]:
    name = value.get("type") if isinstance(value, dict) else None
    return EVENT_TYPES.get(name, UnknownEvent) if isinstance(name, str) else UnknownEvent


def parse(value: object) -> TableEvent | UnknownEvent:
    """Convert decoded JSON to a typed event, or raise BadShape with a path from the event's root.

    No error message quotes a card.
    """
    try:
        return parse_tidy(value)
    except BadShape:  # most events need no tidying, which costs more than parsing
        return parse_tidy(spelling.tidy(value, type_of(value))[0])


def parse_tidy(value: object) -> TableEvent | UnknownEvent:
    """Like `parse`, for a value that `spelling.tidy` has returned."""
    event: TableEvent | UnknownEvent = convert(value, type_of(value))
    if isinstance(event, TableEvent):
        _check_against_game(event)
    _in_order(event)
    parse_time(event.ts, "ts")
    if isinstance(event, RoundOpen | Snapshot) and event.data.closes_at:
        parse_time(event.data.closes_at, "data.closesAt")
    return event


def _in_order(link: Link) -> Link:
    if link.prev >= link.seq:
        raise BadShape("prev", phrases.PREV_TOO_HIGH())
    return link


def _check_against_game(event: TableEvent) -> None:
    game = event.rulebook
    match event:
        case TableInfo(data=info) if info.game != event.game:
            raise BadShape("data.game", phrases.GAME_DIFFERS(game=event.game))
        case CardDealt(data=card) if card.pos not in game.positions:
            raise BadShape("data.pos", phrases.NO_SUCH_POSITION(positions=LIST.join(game.positions)))
        case CardDealt(data=card) if card.face_down and card.pos in game.always_face_up:
            raise BadShape("data.faceDown", phrases.ALWAYS_FACE_UP(pos=card.pos))
        case Reveal() if not game.hands:
            raise BadShape("type", phrases.NO_REVEAL(game=term(game.label, game.label)))
        case Reveal(data=reveal) if len(game.hands.keys() & reveal.hands) != len(reveal.hands):
            raise BadShape("data.hands", phrases.NO_SUCH_HANDS(hands=LIST.join(game.hands)))
        case RoundResult(data=data) | RoundCorrect(data=data):
            data.result = _read_result(game, data.result, "data.result", complete=data.complete)
        case Snapshot(data=snapshot):
            for index, entry in enumerate(snapshot.history):
                entry.result = _read_result(
                    game, entry.result, f"data.history.{index}.result", complete=False
                )


def _read_result(game: Game[Any], raw: object, path: str, *, complete: bool) -> Any:
    try:
        return game.read(raw, complete=complete)
    except BadShape as fault:
        raise BadShape(f"{path}.{fault.path}".rstrip("."), fault.message) from None
