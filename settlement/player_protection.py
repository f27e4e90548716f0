"""A player's own limits, exclusion and blocking.

Each change takes the wallet's lock, as a bet does, so once it returns no bet uses the old settings.
"""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Sum
from django.utils.translation import gettext

from common.errors import Refusal
from common.times import iso_time
from settlement import phrases, player_history
from settlement.ledger import lock_wallet
from settlement.models import Bet, Limit, Player, Wallet
from tables.staff_log import Act

#: Each period is a rolling window, so that a limit cannot be spent both just before and just after midnight.
PERIODS: dict[str, timedelta] = {
    Limit.Period.DAY: timedelta(days=1),
    Limit.Period.WEEK: timedelta(days=7),
    Limit.Period.MONTH: timedelta(days=30),
}
COOLING_OFF = timedelta(hours=24)
MAX_EXCLUSION = timedelta(days=36_500)


def used(limit: Limit, now: datetime) -> int:
    """Return how much of a limit the player has used.

    For a loss limit, an open bet of any age counts as losing all that it holds, and goodwill counts as
    returned. A refunded bet does not count.
    """
    since = now - PERIODS[limit.period] + timedelta.resolution
    if limit.kind == Limit.Kind.STAKE:
        bets = Bet.objects.filter(player_id=limit.player_id, placed_at__gte=since)
        return int(bets.exclude(status=Bet.Status.REFUNDED).aggregate(total=Sum("stake", default=0))["total"])
    return Wallet.objects.get(player=limit.player_id).in_play - player_history.net(limit.player_id, since)


def check(player_id: int, *, stake: int, held: int, now: datetime) -> None:
    """Refuse a slip that would exceed one of the player's limits.

    Call it with the wallet locked, so that no other slip is accepted at the same time.
    """
    for limit in Limit.objects.filter(player_id=player_id):
        more = stake if limit.kind == Limit.Kind.STAKE else held
        if limit.amount is not None and (left := limit.amount - used(limit, now)) < more:
            raise Refusal("LIMIT_REACHED", phrases.LIMIT_REACHED(limit=limit, left=max(left, 0)), 422)


@transaction.atomic
def set_limit(player: Player, *, kind: str, period: str, amount: int | None, now: datetime) -> None:
    """Set a limit, or request a looser one.

    An equal or stricter limit applies at once, and cancels any pending request. Raising or removing a limit
    must wait for `COOLING_OFF`.
    """
    lock_wallet(player)
    limit, _ = Limit.objects.get_or_create(player=player, kind=kind, period=period)
    if limit.amount is None or (amount is not None and amount <= limit.amount):
        limit.amount = amount
        limit.pending_amount = None
        limit.pending_from = None
    elif limit.pending_from is None or limit.pending_amount != amount:
        limit.pending_amount = amount
        limit.pending_from = now + COOLING_OFF
    limit.save()


@transaction.atomic
def confirm_limit(player: Player, *, kind: str, period: str, now: datetime) -> None:
    lock_wallet(player)
    limit = Limit.objects.filter(player=player, kind=kind, period=period).first()
    if limit is None or limit.pending_from is None:
        raise Refusal("NOTHING_TO_CONFIRM", f"No looser {kind} limit per {period} has been asked for.")
    if now < limit.pending_from:
        raise Refusal(
            "COOLING_OFF", f"The looser {limit} can be confirmed from {iso_time(limit.pending_from)}."
        )
    limit.amount = limit.pending_amount
    limit.pending_amount = None
    limit.pending_from = None
    limit.save()


@transaction.atomic
def exclude(player: Player, *, until: datetime, now: datetime) -> None:
    if not now < until <= now + MAX_EXCLUSION:
        raise Refusal("INVALID_REQUEST", "excluded_until must be within the next 100 years.", 400)
    # Whole milliseconds, so that a caller can send back the end time from a response unchanged.
    until -= timedelta(microseconds=until.microsecond % 1000)
    lock_wallet(player)
    player.refresh_from_db(fields=["excluded_until"])
    if player.excluded_until and until < player.excluded_until:
        raise Refusal(
            "EXCLUSION_IN_FORCE",
            f"The exclusion until {iso_time(player.excluded_until)} cannot be shortened.",
        )
    player.excluded_until = until
    player.save(update_fields=["excluded_until"])


@transaction.atomic
def set_blocked(player: Player, blocked: bool) -> None:
    lock_wallet(player)
    player.blocked = blocked
    player.save(update_fields=["blocked"])


@transaction.atomic
def set_blocked_by_staff(player: Player, blocked: bool, *, act: Act) -> None:
    lock_wallet(player)
    if not Player.objects.filter(pk=player.pk, blocked_by_staff=not blocked).update(blocked_by_staff=blocked):
        if blocked:
            raise Refusal("ALREADY_DONE", gettext("This player is already blocked by staff."))
        raise Refusal("ALREADY_DONE", gettext("This player is not blocked by staff."))
    player.blocked_by_staff = blocked
    # The log can never be erased, so it does not get the operator's id for the player.
    act.log("block player" if blocked else "unblock player", player, name=phrases.PLAYER(id=player.pk))
