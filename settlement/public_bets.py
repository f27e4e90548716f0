"""Bets as their player sees them, over REST and the socket alike."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from common import push
from common.times import iso_time
from settlement.models import Bet, Player
from settlement.models.accounts import SHOWN_BALANCE

PLAYERS_PER_BATCH = 500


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
    bets = Bet.objects.filter(round_id=round_id)
    listening = sorted(push.bus().listening(bets.values_list("player_id", flat=True).iterator()))
    for start in range(0, len(listening), PLAYERS_PER_BATCH):
        player_ids = listening[start : start + PLAYERS_PER_BATCH]
        bets_by_player = defaultdict(list)
        for bet in bets.filter(player_id__in=player_ids).order_by("pk"):
            bets_by_player[bet.player_id].append(bet_view(bet))
        balances = Player.objects.filter(pk__in=player_ids).values_list("pk", SHOWN_BALANCE)
        yield [
            (f"player:{player_id}", _settled_message(round_id, bets_by_player[player_id], balance))
            for player_id, balance in balances
        ]


def _settled_message(round_id: int, bets: list[BetView], balance: int) -> bytes:
    data = {"round": round_id, "bets": bets, "balance": balance}
    return msgspec.json.encode({"type": "bets.settled", "data": data})


def balance_message(player_id: int, balance: int) -> push.Message:
    return f"player:{player_id}", msgspec.json.encode({"type": "balance", "data": {"balance": balance}})
