"""The API's request bodies. The same types check a request and describe it in the OpenAPI schema."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from common.parsing import described
from cutcard.api import phrases
from settlement import bets, ledger, play_sessions, player_protection, players

DAY_S = 24 * 60 * 60
MAX_MESSAGE = 2000


def text(pattern: str, most: int, description: str) -> Meta:
    return Meta(pattern=rf"^{pattern}\Z", min_length=1, max_length=most, **described(description))


# An id is a segment of a URL, where a slash or only dots would change the path.
ExternalId = Annotated[
    str,
    text(
        r"\.*[^./\x00-\x1f\x7f][^/\x00-\x1f\x7f]*",
        128,
        "text of 1 to 128 characters, not only dots, with no slash or control character",
    ),
]
LimitSetName = Annotated[
    str,
    Meta(
        pattern=r"^[^\x00-\x1f]*\Z",
        max_length=64,
        description="the name of one of your limit sets, or empty for your default one",
    ),
]
OperatorSession = Annotated[
    str, text(r"[^\x00-\x1f]+", 255, "text of 1 to 255 characters, with no control character")
]
CurrencyCode = Annotated[str, text("[A-Z0-9]{2,8}", 8, "a currency's code in capitals, such as FUN")]
WebUrl = Annotated[
    str,
    text(
        r"[Hh][Tt][Tt][Pp][Ss]?://"
        r"([^\x00-\x20\x7f/?#:@\x5b-\x5d]+|\x5b[0-9A-Fa-f:.]+\x5d)(:[0-9]{1,5})?"
        r"([/?#][^\x00-\x20\x7f]*)?",
        2000,
        "an http or https URL of at most 2000 characters, with no space",
    ),
]
Minutes = Annotated[int, Meta(ge=1, le=play_sessions.MAX_MINUTES)]
Kind = Literal["stake", "loss"]
Period = Literal["day", "week", "month"]
Overlap = Annotated[int, Meta(ge=0, le=30 * DAY_S)]


class Strict(Struct, forbid_unknown_fields=True):
    """A body that refuses unknown fields, so that a misspelt optional field is not silently ignored."""


class Wager(Struct):
    spot: Annotated[str, text(r"[^\x00-\x1f]+", 64, phrases.SPOT())]
    stake: Annotated[int, Meta(ge=1, le=bets.MAX_STAKE)]


class Slip(Struct):
    round: Annotated[int, Meta(ge=1, le=bets.MAX_ROUND_ID)]
    bets: Annotated[list[Wager], Meta(min_length=1, max_length=bets.MAX_WAGERS)]


class NewContest(Struct):
    message: Annotated[
        str,
        text(r"\s*[^\s\x00][^\x00]*", MAX_MESSAGE, f"1 to {MAX_MESSAGE} characters, not blank, with no NUL"),
    ]


class WhichCorrections(Struct):
    ids: Annotated[list[Annotated[int, Meta(ge=1, le=2**53)]], Meta(max_length=1000)]


class NewVideoToken(Struct):
    url: Annotated[str, text(r"[^\x00]+", 2048, "the `url` of one of the table's streams")]


class WhichLimit(Struct):
    kind: Kind
    period: Period


class NewLimit(WhichLimit):
    """A limit to set. An amount of null asks for the limit to be removed."""

    amount: Annotated[int, Meta(ge=0, le=ledger.MAX_BALANCE)] | None


LimitList = Annotated[list[NewLimit], Meta(max_length=6)]


class NewLimits(Struct):
    """The limits to set. Limits that are not named stay as they are."""

    limits: LimitList

    def __post_init__(self) -> None:
        _require_distinct(self.limits)


class Exclusion(Struct):
    days: Annotated[int, Meta(ge=1, le=player_protection.MAX_EXCLUSION.days)]


class OwnRealityCheck(Struct):
    """The player's own interval. Null removes it."""

    minutes: Minutes | None


class NewPlayer(Struct):
    external_id: ExternalId
    currency: CurrencyCode
    limit_set: LimitSetName | UnsetType = UNSET


class PlayerChange(Strict):
    """Changes to a player. A field that is left out stays as it is."""

    blocked: bool | UnsetType = UNSET
    excluded_until: Annotated[datetime, Meta(tz=True)] | UnsetType = UNSET
    limits: LimitList = []
    limit_set: LimitSetName | UnsetType = UNSET

    def __post_init__(self) -> None:
        _require_distinct(self.limits)


class NewTransfer(Struct):
    """A deposit, or a withdrawal if the amount is negative. The amount cannot be 0."""

    amount: Annotated[int, Meta(ge=-ledger.MAX_BALANCE, le=ledger.MAX_BALANCE)]


class NewToken(Strict):
    """A request for a token. With `overlap_seconds`, the player's other tokens end after that long.

    `session` is your own text, which comes back in this token's `balance` and `debit` calls to your wallet.
    """

    life_seconds: Annotated[int, Meta(ge=1, le=30 * DAY_S)] = int(players.TOKEN_LIFE.total_seconds())
    overlap_seconds: Overlap | None = None
    session: OperatorSession | None = None


class NewLaunch(Strict):
    """Who is to play, and what their table page shows."""

    external_id: ExternalId
    currency: CurrencyCode
    table: Annotated[str, text(r"[^\x00-\x1f]+", 128, "the code of one of your tables")] | None = None
    language: Annotated[str, Meta(max_length=255)] | None = None
    return_url: WebUrl | None = None
    cashier_url: WebUrl | None = None
    session: OperatorSession | None = None
    reality_check_minutes: Minutes | None = None


class NewKey(Strict):
    """A request for a key. With `overlap_seconds`, your other keys end after that long."""

    overlap_seconds: Overlap | None = None


def _require_distinct(limits: list[NewLimit]) -> None:
    if len({(limit.kind, limit.period) for limit in limits}) < len(limits):
        raise ValueError("limits must name each kind and period at most once")
