"""Writes lockouts to the staff log."""

from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils import timezone

from tables import phrases
from tables.staff_log import Act


def log_password_lockout(*, request: HttpRequest, username: str | None, **_: Any) -> None:
    """Log the attempt that locks an account. It receives django-axes' `user_locked_out` signal.

    Attempts during a lockout and names with no account are left out. Anybody can make those without end,
    and a mistyped name is often a password.
    """
    failures = getattr(request, "axes_failures_since_start", None)
    if failures and (user := User.objects.filter(username=username).first()):
        Act(None, timezone.now(), phrases.WRONG_PASSWORDS(count=failures)).log("lock out", user)
