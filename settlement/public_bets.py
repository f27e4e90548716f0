"""Bets as their player sees them, over REST and the socket alike."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec
from django.db.models import BigIntegerField, ExpressionWrapper, F, QuerySet
from msgspec import Struct

from common import push
from common.prepared import compiled
from common.times import iso_time
from settlement.models import Bet, Player
from settlement.models.accounts import SHOWN_BALANCE

PLAYERS_PER_BATCH = 500
BETS_PER_PAGE = 5000


class BetView(Struct):
    id: int
    round: int
    spot: str
    stake: int
    held: int
    status: str
    returned: int | None
    refund_reason: str | None
    placed_at: str


def bet_view(bet: Bet) -> BetView:
    return BetView(
        id=bet.pk,
        round=bet.round_id,
        spot=bet.spot,
        stake=bet.stake,
        held=bet.held,
        status=bet.status,
        returned=bet.returned,
        refund_reason=bet.refund_reason or None,
        placed_at=iso_time(bet.placed_at),
    )


def settled_messages(round_id: int) -> Iterator[list[push.Message]]:
    """Yield batches of `bets.settled` messages for the round's players who are connected."""
    listening = sorted(push.bus().listening(_bettors(round_id)))
    for start in range(0, len(listening), PLAYERS_PER_BATCH):
        player_ids = listening[start : start + PLAYERS_PER_BATCH]
        # Each length is another statement to compile, so the list is filled up to a power of two.
        player_ids += player_ids[-1:] * (2 ** (len(player_ids) - 1).bit_length() - len(player_ids))
        bets_by_player = defaultdict(list)
        for bet in _bets_of(round_id, *player_ids):
            bets_by_player[bet.player_id].append(bet_view(bet))
        yield [
            (f"player:{player_id}", _settled_message(round_id, bets_by_player[player_id], balance))
            for player_id, balance in _balances(*player_ids)
        ]


def _bettors(round_id: int) -> Iterator[int]:
    after = 0
    while True:
        page = [player_id for (player_id,) in _bettors_after(round_id, after)]
        yield from page
        if len(page) < BETS_PER_PAGE:
            return
        after = page[-1]


@compiled
def _bettors_after(round_id: int, player_id: int) -> QuerySet[Bet, tuple[int]]:
    later = Bet.objects.filter(round=round_id, player__gt=player_id)
    return later.order_by("player_id").values_list("player_id")[:BETS_PER_PAGE]


@compiled
def _bets_of(round_id: int, *player_ids: int) -> QuerySet[Bet]:
    # A foreign key's own `in` takes no placeholders.
    bets = Bet.objects.alias(bettor=ExpressionWrapper(F("player_id"), BigIntegerField()))
    return bets.filter(round=round_id, bettor__in=player_ids).order_by("player_id", "pk")


@compiled
def _balances(*player_ids: int) -> QuerySet[Player, tuple[int, int]]:
    return Player.objects.filter(pk__in=player_ids).values_list("pk", SHOWN_BALANCE)


def _settled_message(round_id: int, bets: list[BetView], balance: int) -> bytes:
    data = {"round": round_id, "bets": bets, "balance": balance}
    return msgspec.json.encode({"type": "bets.settled", "data": data})


def balance_message(player_id: int, balance: int) -> push.Message:
    return f"player:{player_id}", msgspec.json.encode({"type": "balance", "data": {"balance": balance}})
