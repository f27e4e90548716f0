"""Creates operators and players, and authenticates their requests."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from django.db import transaction
from msgspec import Struct

from common.errors import Refusal
from settlement import phrases, play_sessions, sql
from settlement.models import Currency, LimitSet, Operator, OperatorKey, Player, PlayerToken, Wallet
from tables.staff_log import Act

TOKEN_LIFE = timedelta(hours=12)


@dataclass(frozen=True)
class Session:
    """The player that a token identifies."""

    token_id: int
    player_id: int
    operator_id: int
    currency: str
    scale: Fraction


@transaction.atomic
def add_operator(operator: Operator, *, act: Act) -> str:
    """Save a new operator and return its first key."""
    operator.full_clean()
    operator.save()
    act.log("add operator", operator)
    return OperatorKey.issue(operator=operator, now=act.now)


@transaction.atomic
def register(
    operator: Operator, *, external_id: str, currency: Currency, now: datetime
) -> tuple[Player, bool]:
    """Get or create a player. Return the player, and whether they are new."""
    player, is_new = Player.objects.get_or_create(
        operator=operator, external_id=external_id, defaults={"currency": currency, "created_at": now}
    )
    if is_new:
        Wallet.objects.create(player=player)
    elif player.currency_id != currency.pk:
        raise Refusal("CURRENCY_MISMATCH", f"This player's currency is {player.currency_id}.")
    return player, is_new


@transaction.atomic
def issue_token(
    player: Player,
    *,
    now: datetime,
    life: timedelta = TOKEN_LIFE,
    overlap: timedelta | None = None,
    session: str = "",
    return_url: str = "",
    cashier_url: str = "",
) -> tuple[str, datetime]:
    """Create a token, and return it with its expiry time.

    With `overlap`, this is a rotation: the player's other tokens expire after that long.
    """
    if Operator.objects.filter(pk=player.operator_id, status=Operator.Status.SUSPENDED).exists():
        raise suspension()
    if overlap is not None:
        PlayerToken.end(at=now + overlap, player=player)
    links = {"return_url": return_url, "cashier_url": cashier_url}
    token = PlayerToken.issue(player=player, now=now, ends_at=now + life, session=session, **links)
    play_sessions.resume(player.pk, now)
    return token, now + life


def suspension() -> Refusal:
    return Refusal("OPERATOR_SUSPENDED", phrases.SUSPENDED(), 403)


@transaction.atomic
def give_limit_set(player: Player, name: str) -> None:
    """Give a player one of their operator's limit sets or, with an empty name, its default one."""
    if name == (player.limit_set.name if player.limit_set else ""):
        return
    sets = LimitSet.objects.filter(operator=player.operator_id, currency=player.currency_id)
    # Locked, so that the set cannot be deleted before the player's row points to it.
    chosen = sets.select_for_update(no_key=True).filter(name=name).first()
    if name and chosen is None:
        names = ", ".join(sets.order_by("name").values_list("name", flat=True)) or "none"
        detail = f"limit_set must be empty, or one of your sets in {player.currency_id}. You have: {names}."
        raise Refusal("INVALID_REQUEST", detail, 400)
    player.limit_set = chosen
    player.save(update_fields=["limit_set"])


def authenticate_operator(token: str, now: datetime) -> OperatorKey | None:
    keys = OperatorKey.live(now).select_related("operator")
    return keys.filter(digest=OperatorKey.digest_of(token)).first()


def authenticate(token: str, now: datetime) -> Session | None:
    """Return the session of a valid player token, or None."""
    return authenticate_all([token], now)[token]


class _Token(Struct):
    digest: str


def authenticate_all(tokens: Iterable[str], now: datetime) -> dict[str, Session | None]:
    """Return each token's session, or None for one that is not valid. It takes one prepared statement."""
    digests = {token: PlayerToken.digest_of(token) for token in tokens}
    rows = sql.run_prepared("read_sessions", tokens=sql.Records(map(_Token, digests.values())), now=now)
    found = {
        digest: Session(token_id, player_id, operator_id, currency, _scale(decimals, str(multiplier)))
        for digest, token_id, player_id, operator_id, currency, decimals, multiplier in rows
    }
    return {token: found.get(digest) for token, digest in digests.items()}


@lru_cache(maxsize=1024)
def _scale(decimals: int, multiplier: str) -> Fraction:
    return Currency(decimals=decimals, multiplier=Decimal(multiplier)).scale


def live_tokens(token_ids: Iterable[int], now: datetime) -> set[int]:
    return set(PlayerToken.live(now).only("pk").in_bulk(list(token_ids)))


def scales() -> dict[str, Fraction]:
    return {currency.code: currency.scale for currency in Currency.objects.all()}
