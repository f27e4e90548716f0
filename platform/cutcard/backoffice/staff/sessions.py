"""Ends a person's sessions."""

from datetime import datetime

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session

from common.session_store import digest_of


def end_all(user: User, *, now: datetime, keep: str | None = None) -> None:
    """Delete a person's sessions, finished or not, except the one whose key is `keep`.

    A session that only loses its second factor has still given the password, and so could enrol a new one.
    """
    live = Session.objects.filter(expire_date__gt=now).exclude(pk=keep and digest_of(keep))
    theirs = [session.pk for session in live if session.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()
