"""The demo's three operators. Each is set up once, with its portal login, and is not reset afterwards."""

from datetime import datetime
from decimal import Decimal

from django.contrib.auth.models import User
from django.db import transaction

from settlement import monthly_statements, operators, players
from settlement.models import Currency, ExchangeRate, LimitSet, Operator, PortalLogin
from settlement.wallets import switching
from tables.staff_log import Act

CASINO_LOGIN, CLUB_LOGIN, HARBOUR_LOGIN = "casino-support", "lotus-support", "harbour-support"
HIGH_ROLLER = "high-roller"
PRIVATE_TABLE = "V001"
#: It marks a `wallet_url` as that of the demo's own wallet, whose port may change at each start.
WALLET_PATH = "/demo-wallet"


def casino() -> Operator:
    """Return the guests' operator. It is the first one, whatever its name is now."""
    return Operator.objects.order_by("pk").first() or Operator.objects.create(name="Demo casino")


def club() -> Operator:
    return Operator.objects.get(portal_logins__user__username=CLUB_LOGIN)


def harbour() -> Operator:
    """Return the operator that has a seamless wallet."""
    return Operator.objects.get(portal_logins__user__username=HARBOUR_LOGIN)


def fun() -> Currency:
    return Currency.objects.get_or_create(code="FUN")[0]


def gems() -> Currency:
    return Currency.objects.get_or_create(code="GEM", defaults={"decimals": 0, "multiplier": 100})[0]


def casino_origin(url: str) -> str:
    """Return the sample casino's origin. It is the same server's, by its other name."""
    return url.replace("127.0.0.1", "localhost")


def allow_framing(origin: str, now: datetime) -> None:
    for operator in (casino(), harbour()):
        if origin not in operator.origins:
            act = Act(None, now, "Set up by the demo.")
            operators.change(operator, {"origins": [*operator.origins, origin]}, act=act)


@transaction.atomic
def set_up(now: datetime, *, hashed_password: str) -> None:
    makers = {CASINO_LOGIN: _set_up_casino, CLUB_LOGIN: _set_up_club, HARBOUR_LOGIN: _set_up_harbour}
    for username, make in makers.items():
        if not PortalLogin.objects.filter(user__username=username).exists():
            user, _ = User.objects.get_or_create(username=username, defaults={"password": hashed_password})
            PortalLogin.objects.create(user=user, operator=make(now))


def _set_up_casino(now: datetime) -> Operator:
    """Give it a share and limit sets, unless staff already have. It has every table that is not private."""
    operator = casino()
    if operator.revenue_share is None:
        operator.revenue_share, operator.billing_currency = Decimal(10), fun()
        operator.save()
    if not operator.limit_sets.exists():
        _add_limit_set(operator, fun(), "standard", 1_00, 1_000_00, is_default=True)
        high_roller, _ = players.register(operator, external_id=HIGH_ROLLER, currency=fun(), now=now)
        high_roller.limit_set = _add_limit_set(operator, fun(), "vip", 50_00, 5_000_00)
        high_roller.save(update_fields=["limit_set"])
    return operator


def _set_up_club(now: datetime) -> Operator:
    operator, is_new = Operator.objects.get_or_create(
        name="Lotus Club",
        defaults={
            "all_tables": False,
            "tables": ["B001", "D001", PRIVATE_TABLE],
            "time_zone": "Asia/Manila",
            "credit_limit": 1_000_000,
            "revenue_share": Decimal("12.5"),
            "billing_currency": fun(),
        },
    )
    if is_new:
        _add_limit_set(operator, gems(), "standard", 500, 20_000, chips=[500, 1000, 5000], is_default=True)
        month = monthly_statements.current_month(operator, now)
        ExchangeRate.objects.create(
            operator=operator, month=month, currency=gems(), billing_currency=fun(), rate="0.01"
        )
    return operator


def _set_up_harbour(now: datetime) -> Operator:
    defaults = {
        "revenue_share": Decimal(8),
        "billing_currency": fun(),
        "wallet_url": f"http://127.0.0.1:0{WALLET_PATH}",
        "wallet_secret": switching.new_secret(),
    }
    return Operator.objects.get_or_create(name="Harbour Bets", defaults=defaults)[0]


def _add_limit_set(
    operator: Operator, currency: Currency, name: str, least: int, most: int, **more: object
) -> LimitSet:
    return operator.limit_sets.create(currency=currency, name=name, min=least, max=most, **more)
