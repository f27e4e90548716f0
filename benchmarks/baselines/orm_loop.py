"""Settlement one bet at a time, on Cutcard's own models, writing the rows that Cutcard writes."""

import time

from django.db import transaction
from django.utils import timezone

from benchmarks.studio import RETURNS
from settlement.models import Account, Bet, BetChange, Cause, Entry, Wallet


def timed(round_id: int) -> float:
    started = time.perf_counter()
    settle(round_id)
    return time.perf_counter() - started


@transaction.atomic
def settle(round_id: int) -> None:
    now = timezone.now()
    for bet in Bet.objects.filter(round=round_id, status="open").select_for_update().order_by("player"):
        wallet = Wallet.objects.select_for_update().get(pk=bet.player_id)
        bet.returned = bet.stake * RETURNS[bet.spot] // 100
        bet.status = "won" if bet.returned else "lost"
        bet.save(update_fields=["returned", "status"])
        BetChange.objects.create(bet=bet, operator_id=bet.operator_id, returned=bet.returned, at=now)
        wallet.balance += bet.returned
        wallet.in_play -= bet.held
        wallet.save(update_fields=["balance", "in_play"])

        row = {
            "player_id": wallet.pk,
            "currency_id": "FUN",
            "round_id": round_id,
            "bet": bet,
            "created_at": now,
        }
        Entry.objects.create(
            **row,
            from_account=Account.IN_PLAY,
            to_account=Account.HOUSE,
            amount=bet.held,
            cause=Cause.COLLECTION,
        )
        if bet.returned:
            Entry.objects.create(
                **row,
                from_account=Account.HOUSE,
                to_account=Account.WALLET,
                amount=bet.returned,
                balance_after=wallet.balance,
                cause=Cause.PAYOUT,
            )
