"""A player's session: how long it has lasted, what it has won or lost, and when a reality check is due."""

from datetime import datetime, timedelta

from common.errors import Refusal
from settlement import phrases, player_history
from settlement.models import Bet, PlaySession

#: A session is over once the player has neither bet nor had it read for this long.
ENDS_AFTER = timedelta(minutes=30)
#: A read is stored at most this often.
SEEN_EVERY = timedelta(minutes=1)
MAX_MINUTES = 24 * 60


def resume(player_id: int, now: datetime) -> PlaySession:
    """Note that the player is here, and return their session. It is a new one if the last is over."""
    new = {"started_at": now, "seen_at": now, "checked_at": now}
    session, _ = PlaySession.objects.get_or_create(player_id=player_id, defaults=new)
    if now - session.seen_at < SEEN_EVERY:
        return session
    recent_bets = Bet.objects.filter(player=player_id, placed_at__gt=now - ENDS_AFTER)
    is_over = now - session.seen_at >= ENDS_AFTER and not recent_bets.exists()
    # Of two tabs that come back together, only the first starts a session.
    unchanged = PlaySession.objects.filter(pk=player_id, seen_at=session.seen_at)
    unchanged.update(**(new if is_over else {"seen_at": now}))
    return PlaySession.objects.filter(pk=player_id).first() or session


def net(session: PlaySession) -> int:
    """Return what the session's finished bets have won, less what they have lost, with their goodwill."""
    bets = Bet.objects.filter(player=session.player_id, placed_at__gte=session.started_at)
    return player_history.net(session.player_id, bets)


def interval(operator_minutes: int | None, own_minutes: int | None) -> int | None:
    """Return the minutes between reality checks, or None if there are to be none."""
    return min(filter(None, (operator_minutes, own_minutes)), default=None)


def operators_minutes(session: PlaySession) -> int | None:
    return session.launch_minutes or session.player.operator.reality_check_minutes


def check_due_at(session: PlaySession) -> datetime | None:
    minutes = interval(operators_minutes(session), session.own_minutes)
    return session.checked_at + timedelta(minutes=minutes) if minutes else None


def require_checked(checked_at: datetime | None, minutes: int | None, now: datetime) -> None:
    """Refuse a bet while a reality check is due. A player who has no session yet must first start one."""
    if minutes and (checked_at is None or now >= checked_at + timedelta(minutes=minutes)):
        raise Refusal("REALITY_CHECK_DUE", phrases.REALITY_CHECK_DUE())


def acknowledge(session: PlaySession, now: datetime) -> None:
    """Start the next interval. Before a check is due this does nothing, so that none can be put off."""
    if (due_at := check_due_at(session)) and due_at <= now:
        PlaySession.objects.filter(pk=session.pk).update(checked_at=now)
        session.checked_at = now


def set_own_minutes(session: PlaySession, minutes: int | None) -> None:
    PlaySession.objects.filter(pk=session.pk).update(own_minutes=minutes)
    session.own_minutes = minutes
