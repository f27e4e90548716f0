"""Finds records by an id or key that a player or an operator gives.

Every lookup uses an index, and is exact but for the start of a blackjack round's id.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import islice
from uuid import UUID

from django.db.models import Q
from django.utils.translation import pgettext

from rounds.models import BlackjackRound, Round
from settlement import table_access
from settlement.models import Bet, Operator, Player, RefusedBet, Slip, Transfer, WalletCall

#: For each kind of record. A key is unique only per player, so a key such as "1" can match every player.
MAX_MATCHES = 25

HasPage = Player | Round | Bet | WalletCall | BlackjackRound


@dataclass(frozen=True)
class Matches:
    players: list[Player] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    bets: list[Bet] = field(default_factory=list)
    refusals: list[RefusedBet] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    wallet_calls: list[WalletCall] = field(default_factory=list)
    blackjack_rounds: list[BlackjackRound] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def only(self) -> HasPage | None:
        """Return the match if there is exactly one and it has its own page, otherwise None."""
        found = [row for rows in vars(self).values() for row in rows]
        return found[0] if len(found) == 1 and isinstance(found[0], HasPage) else None

    @property
    def may_be_more(self) -> bool:
        return any(len(found) >= MAX_MATCHES for found in vars(self).values())


def as_id(text: str) -> int | None:
    """Return the text as a row id, or None if it cannot be one."""
    return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else None


def blackjack_id(text: str) -> Q:
    """Return a filter for the blackjack rounds with this UUID, or with these first 8 characters of one."""
    digits = text.strip().replace("-", "")
    if not re.fullmatch("[0-9a-fA-F]{8}|[0-9a-fA-F]{32}", digits):
        return Q(pk__in=[])
    return Q(uuid__range=(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))))


def find_rounds(text: str, operator: Operator | None = None) -> Matches:
    """Search by a round's key or id, or by a blackjack round's id.

    A round's id is written as `round 22`, because a number alone is a bet's. The word may be in the page's
    language.

    With an operator, only the rounds that it may read are found, and it may read no blackjack round.
    """
    if not _is_searchable(text):
        return Matches()
    word = re.escape(pgettext("typed before an id to search for it", "round"))
    by_id = re.fullmatch(rf"(?i)(?:round|{word}) *#?([0-9]+)", text.strip())
    named = Q(key__in={text, text.strip()}) | Q(pk=as_id(by_id[1]) if by_id else None)
    rounds = Round.objects.filter(named).select_related("source_table__source", "table")
    readable = (
        each for each in rounds if not operator or table_access.operator_may_read_round(operator, each)
    )
    watched = BlackjackRound.objects.filter(blackjack_id(text)).select_related("source_table__source")
    return Matches(
        rounds=list(islice(readable, MAX_MATCHES)),
        blackjack_rounds=[] if operator else list(watched.order_by("uuid", "pk")[:MAX_MATCHES]),
    )


def find(text: str, operator: Operator | None = None) -> Matches:
    """Search for rounds, and by a player's id at their operator, a bet's or call's id, or an idempotency key.

    With an operator, only its players' rows are found, and the rounds that it may read.
    """
    if not _is_searchable(text):
        return Matches()
    spellings = {text, text.strip()}
    own, of_own_players = (Q(operator=operator), Q(player__operator=operator)) if operator else (Q(), Q())

    wanted = Q(pk=as_id(text.strip().removeprefix("#")))
    for slip in Slip.objects.filter(of_own_players, key__in=spellings)[:MAX_MATCHES]:
        wanted |= Q(round=slip.round_id, player=slip.player_id, slip=slip)
    bets = Bet.objects.filter(own, wanted).select_related("player", "currency", "round__shoe")
    players = Player.objects.filter(own, external_id__in=spellings)
    refusals = RefusedBet.objects.filter(of_own_players, key__in=spellings)
    transfers = Transfer.objects.filter(of_own_players, key__in=spellings)
    return replace(
        find_rounds(text, operator),
        players=list(
            players.select_related("operator", "currency", "wallet", "reported_balance")[:MAX_MATCHES]
        ),
        bets=sorted(bets, key=lambda bet: bet.pk),
        refusals=list(refusals.select_related("player__currency")[:MAX_MATCHES]),
        transfers=list(transfers.select_related("player__currency")[:MAX_MATCHES]),
        wallet_calls=list(WalletCall.objects.filter(own, key=text.strip())),
    )


def _is_searchable(text: str) -> bool:
    return bool(text.strip()) and "\0" not in text  # PostgreSQL stores no NUL, and refuses to look for one
