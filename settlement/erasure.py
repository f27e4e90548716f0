"""Erases who a player was, and keeps their bets and ledger rows."""

from datetime import datetime

from django.db import transaction

from common import locks
from common.errors import Refusal
from common.phrases import columns
from common.times import iso_time
from settlement import ledger, phrases
from settlement.models import (
    Adjustment,
    Decision,
    Dispute,
    Player,
    PlayerToken,
    PlaySession,
    ReportedBalance,
    Wallet,
    WalletTry,
)
from tables.staff_log import Act

ERASED_TEXT = phrases.ERASED()


@transaction.atomic
def erase(player: Player, *, act: Act) -> None:
    """Replace the operator's id for a player and the text of their contests, and delete their tokens."""
    contests = Dispute.objects.filter(player=player)
    # Deciding a contest writes to it under its stream's lock, and may then need this wallet.
    for stream_id in sorted(set(contests.filter(closed_at=None).values_list("source_table", flat=True))):
        locks.stream(stream_id)
    _require_nothing_outstanding(ledger.lock_wallet_unless_erased(player), act.now)

    PlayerToken.objects.filter(player=player).delete()
    player.corrections.all().delete()
    PlaySession.objects.filter(player=player).delete()
    ReportedBalance.objects.filter(player=player).delete()
    # A wallet's answer may quote the id.
    WalletTry.objects.filter(call__player=player).update(**columns("text", ERASED_TEXT))
    contests.update(**columns("cause", ERASED_TEXT))
    contests.exclude(answer="").update(**columns("answer", ERASED_TEXT))
    Decision.objects.filter(dispute__player=player).exclude(answer="").update(answer=ERASED_TEXT)
    # Last, because a new id locks the player's row against foreign keys. Whoever holds one of the rows above
    # may need that to commit.
    player.external_id = f"erased/{player.pk}"  # no operator can register an id with a slash, or call one
    player.erased_at = act.now
    player.save(update_fields=["external_id", "erased_at"])
    act.log("erase player", player)


def _require_nothing_outstanding(wallet: Wallet, now: datetime) -> None:
    player = wallet.player
    if wallet.in_play:
        raise Refusal("BETS_OPEN", f"Open bets hold {wallet.in_play}. Wait until they are settled.")
    if wallet.balance:
        remedy = "Withdraw it" if wallet.balance > 0 else "Clear the debt with a deposit"
        raise Refusal("BALANCE_NOT_ZERO", f"The balance is {wallet.balance}. {remedy} first.")
    if player.wallet_calls.filter(ended_at=None).exists():
        raise Refusal("WALLET_CALLS_OPEN", "Your wallet has yet to accept a call about this player.")
    if player.adjustments.filter(state=Adjustment.State.PENDING).exists():
        raise Refusal("ADJUSTMENT_PENDING", "The provider has yet to decide an adjustment to this wallet.")
    # Erasing the player and adding them again would lift either of these.
    if player.excluded_until and player.excluded_until > now:
        raise Refusal(
            "EXCLUSION_IN_FORCE", f"The player is excluded until {iso_time(player.excluded_until)}."
        )
    if player.blocked_by_staff:
        raise Refusal(
            "BLOCKED_BY_PROVIDER", "The provider has blocked this player, and must lift that first."
        )
