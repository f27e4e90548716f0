"""Finds records by an id or key that a player or an operator gives.

Every lookup is exact, and uses an index.
"""

import re
from dataclasses import dataclass, field
from itertools import islice

from django.db.models import Q
from django.utils.translation import pgettext

from rounds.models import Round
from settlement import table_access
from settlement.models import Bet, Operator, Player, RefusedBet, Slip, Transfer, WalletCall

#: For each kind of record. A key is unique only per player, so a key such as "1" can match every player.
MAX_MATCHES = 25


@dataclass(frozen=True)
class Matches:
    players: list[Player] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    bets: list[Bet] = field(default_factory=list)
    refusals: list[RefusedBet] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    wallet_calls: list[WalletCall] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def only(self) -> Player | Round | Bet | WalletCall | None:
        """Return the match if there is exactly one and it has its own page, otherwise None."""
        found = [row for rows in vars(self).values() for row in rows]
        return (
            found[0] if len(found) == 1 and isinstance(found[0], Player | Round | Bet | WalletCall) else None
        )

    @property
    def may_be_more(self) -> bool:
        return any(len(found) >= MAX_MATCHES for found in vars(self).values())


def as_id(text: str) -> int | None:
    """Return the text as a row id, or None if it cannot be one."""
    return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else None


def find(text: str, operator: Operator | None = None) -> Matches:
    """Search by a player's id at their operator, a round's key, a bet's or call's id, or an idempotency key.

    A round's id is written as `round 22`, because a number alone is a bet's. The word may be in the page's
    language.

    With an operator, only its players' rows are found, and the rounds that it may read.
    """
    if not text.strip() or "\0" in text:  # PostgreSQL stores no NUL, and refuses to look for one
        return Matches()
    spellings = {text, text.strip()}
    own, of_own_players = (Q(operator=operator), Q(player__operator=operator)) if operator else (Q(), Q())

    wanted = Q(pk=as_id(text.strip().removeprefix("#")))
    for slip in Slip.objects.filter(of_own_players, key__in=spellings)[:MAX_MATCHES]:
        wanted |= Q(round=slip.round_id, player=slip.player_id, slip=slip)
    bets = Bet.objects.filter(own, wanted).select_related("player", "currency", "round__shoe")
    players = Player.objects.filter(own, external_id__in=spellings)
    word = re.escape(pgettext("typed before an id to search for it", "round"))
    by_id = re.fullmatch(rf"(?i)(?:round|{word}) *#?([0-9]+)", text.strip())
    named = Q(key__in=spellings) | Q(pk=as_id(by_id[1]) if by_id else None)
    rounds = Round.objects.filter(named).select_related("source_table__source", "table")
    readable = (
        each for each in rounds if not operator or table_access.operator_may_read_round(operator, each)
    )
    refusals = RefusedBet.objects.filter(of_own_players, key__in=spellings)
    transfers = Transfer.objects.filter(of_own_players, key__in=spellings)
    return Matches(
        players=list(
            players.select_related("operator", "currency", "wallet", "reported_balance")[:MAX_MATCHES]
        ),
        rounds=list(islice(readable, MAX_MATCHES)),
        bets=sorted(bets, key=lambda bet: bet.pk),
        refusals=list(refusals.select_related("player__currency")[:MAX_MATCHES]),
        transfers=list(transfers.select_related("player__currency")[:MAX_MATCHES]),
        wallet_calls=list(WalletCall.objects.filter(own, key=text.strip())),
    )
