"""The demo's staff, source and players. Each is created once, and is not reset afterwards."""

import secrets
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group, User
from django.db import transaction
from django.utils.crypto import salted_hmac

from cutcard.simulator import demo_operators
from settlement import ledger, players
from settlement.models import Player, PortalLogin
from tables.models import Source, SourceToken, Trust

#: In minor units of play money.
GUEST_MONEY = 10_000_00
#: Low enough that one misread round with the high roller's bet goes to finance.
CORRECTION_MONEY = Decimal("1000.00")
SUPERUSER = "Superuser"
#: Finance has two people, because a large decision needs a second person.
ROLES = {
    "tables": "Table admin",
    "finance": "Finance",
    "finance2": "Finance",
    "accounts": "Account manager",
    "auditor": "Auditor",
    "admin": SUPERUSER,
}


class Login(NamedTuple):
    role: str
    username: str
    #: None once somebody has changed it.
    password: str | None


def logins() -> Iterator[Login]:
    for username, role in ROLES.items():
        with transaction.atomic():
            defaults = {"password": _password()[1], "is_staff": True, "is_superuser": role == SUPERUSER}
            user, is_new = User.objects.get_or_create(username=username, defaults=defaults)
            if is_new:
                user.groups.set(Group.objects.filter(name=role))
        yield _login(role, user)


def portal_logins(now: datetime) -> list[Login]:
    """Set up the operators, and return a login for each. Its `role` is the operator's name."""
    demo_operators.set_up(now, hashed_password=_password()[1])
    names = (demo_operators.CASINO_LOGIN, demo_operators.CLUB_LOGIN, demo_operators.HARBOUR_LOGIN)
    found = PortalLogin.objects.filter(user__username__in=names).order_by("pk")
    return [_login(each.operator.name, each.user) for each in found]


def _login(role: str, user: User) -> Login:
    password, hashed = _password()
    unchanged = user.password == hashed or user.check_password(password)
    return Login(role, user.username, password if unchanged else None)


@cache
def _password() -> tuple[str, str]:
    """Return everybody's password, and its hash. It is made once, because hashing is slow by design."""
    password = _secret("password")[:12]
    return password, make_password(password, salt=_secret("salt"))


def studio(now: datetime) -> tuple[Source, str]:
    """Return the demo's source and its token.

    The source is the first one, whatever its name is now. A revoked token is made valid again.
    """
    source = Source.objects.order_by("pk").first() or Source.objects.create(
        name="Demo studio", trust=Trust.GUARDED, correction_money=CORRECTION_MONEY
    )
    token = f"{SourceToken.PREFIX}_{_secret('source')}"
    SourceToken.objects.update_or_create(
        digest=SourceToken.digest_of(token),
        defaults={"ends_at": None},
        create_defaults={"source": source, "hint": token[:10], "created_at": now},
    )
    return source, token


@transaction.atomic
def player(name: str, now: datetime) -> Player:
    return players.register(
        demo_operators.casino(), external_id=name, currency=demo_operators.fun(), now=now
    )[0]


def club_player(name: str, now: datetime) -> Player:
    return players.register(demo_operators.club(), external_id=name, currency=demo_operators.gems(), now=now)[
        0
    ]


def deposit(to: Player, amount: int, now: datetime) -> None:
    ledger.transfer(to, amount=amount, key=secrets.token_hex(), now=now)


@transaction.atomic
def create_guest(now: datetime) -> str:
    """Create a player with play money, and return their token."""
    guest = player(f"guest-{secrets.token_hex(4)}", now)
    deposit(guest, GUEST_MONEY, now)
    return players.issue_token(guest, now=now)[0]


def _secret(purpose: str) -> str:
    """Derive a secret from SECRET_KEY: the same on every start, and different on every machine."""
    return salted_hmac("cutcard.demo", purpose, algorithm="sha256").hexdigest()
