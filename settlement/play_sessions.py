"""A player's session: how long it has lasted, what it has won or lost, and when a reality check is due."""

from datetime import datetime, timedelta
from itertools import pairwise

from django.db.models import QuerySet

from common import prepared
from common.errors import Refusal
from settlement import phrases
from settlement.models import Bet, PlaySession

#: A session is over once the player has neither bet nor had it read for this long.
ENDS_AFTER = timedelta(minutes=30)
#: A read is stored at most this often.
SEEN_EVERY = timedelta(minutes=1)
MAX_MINUTES = 24 * 60


def resume(player_id: int, now: datetime) -> PlaySession:
    """Note that the player is here, and return their session. It is a new one if the last is over."""
    if not (found := _stored(player_id)):
        new = {"started_at": now, "seen_at": now, "checked_at": now}
        return PlaySession.objects.get_or_create(player_id=player_id, defaults=new)[0]
    [session] = found
    if now - session.seen_at < SEEN_EVERY:
        return session
    changes = {"seen_at": now}
    if started_at := _restarted_at(session, now):
        changes |= {"started_at": started_at, "checked_at": started_at}
    # Of two tabs that come back together, only the first starts a session.
    PlaySession.objects.filter(pk=player_id, seen_at=session.seen_at).update(**changes)
    return next(iter(_stored(player_id)), session)


@prepared.compiled
def _stored(player_id: int) -> QuerySet[PlaySession]:
    """Read the session with all that a page shows of it. Each open page does so several times a minute."""
    shown = ("player__operator", "player__wallet", "player__reported_balance")
    return PlaySession.objects.select_related(*shown).filter(pk=player_id)


def _restarted_at(session: PlaySession, now: datetime) -> datetime | None:
    """Return when the player came back from their latest long pause, if they made one since `seen_at`.

    A bet does not write to the session, so that may be the time of a bet.
    """
    if now - session.seen_at < ENDS_AFTER:
        return None
    bets = Bet.objects.filter(player=session.player_id, placed_at__gt=session.seen_at)
    moments = [now, *bets.order_by("-placed_at").values_list("placed_at", flat=True), session.seen_at]
    return next((later for later, earlier in pairwise(moments) if later - earlier >= ENDS_AFTER), None)


def interval(operator_minutes: int | None, own_minutes: int | None) -> int | None:
    """Return the minutes between reality checks, or None if there are to be none."""
    return min(filter(None, (operator_minutes, own_minutes)), default=None)


def operators_minutes(session: PlaySession) -> int | None:
    return session.launch_minutes or session.player.operator.reality_check_minutes


def check_due_at(session: PlaySession) -> datetime | None:
    minutes = interval(operators_minutes(session), session.own_minutes)
    return session.checked_at + timedelta(minutes=minutes) if minutes else None


def require_checked(player_id: int, checked_at: datetime | None, minutes: int | None, now: datetime) -> None:
    """Refuse a bet while a reality check is due. `checked_at` may be that of a session which is over."""
    if not minutes:
        return
    too_old = now - timedelta(minutes=minutes)
    if (checked_at is None or checked_at <= too_old) and resume(player_id, now).checked_at <= too_old:
        raise _check_is_due()


def _check_is_due() -> Refusal:
    return Refusal("REALITY_CHECK_DUE", phrases.REALITY_CHECK_DUE())


def _is_due(session: PlaySession, now: datetime) -> bool:
    due_at = check_due_at(session)
    return due_at is not None and due_at <= now


def acknowledge(session: PlaySession, now: datetime) -> None:
    """Start the next interval. Before a check is due this does nothing, so that none can be put off."""
    if _is_due(session, now):
        session.checked_at = now
        prepared.update(session, ["checked_at"])


def set_own_minutes(session: PlaySession, minutes: int | None, now: datetime) -> None:
    """Set the player's own interval, unless that would do away with a check that is due."""
    was_due = _is_due(session, now)
    session.own_minutes = minutes
    if was_due and not _is_due(session, now):
        raise _check_is_due()
    prepared.update(session, ["own_minutes"])
