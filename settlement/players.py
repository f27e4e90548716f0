"""Operators and their players, and telling who is calling."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction

from django.db import transaction

from settlement.models import Currency, Operator, OperatorKey, Player, PlayerToken, Wallet
from tables.problems import Refusal
from tables.staff import Act

TOKEN_LIFE = timedelta(hours=12)


@dataclass(frozen=True)
class Session:
    """A player, as their token shows them."""

    token_id: int
    expires_at: datetime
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
    """The player, and whether they are new."""
    player, is_new = Player.objects.get_or_create(
        operator=operator, external_id=external_id, defaults={"currency": currency, "created_at": now}
    )
    if is_new:
        Wallet.objects.create(player=player)
    elif player.currency_id != currency.pk:
        raise Refusal("CURRENCY_MISMATCH", f"This player's currency is {player.currency_id}.")
    return player, is_new


def issue_token(player: Player, *, now: datetime, life: timedelta = TOKEN_LIFE) -> tuple[str, datetime]:
    return PlayerToken.issue(player=player, now=now, ends_at=now + life), now + life


def authenticate(token: str, now: datetime) -> Session | None:
    found = (
        PlayerToken.live(now).select_related("player__currency").filter(digest=PlayerToken.digest_of(token))
    )
    for row in found:
        assert row.ends_at
        player = row.player
        return Session(
            row.pk, row.ends_at, player.pk, player.operator_id, player.currency_id, player.currency.scale
        )
    return None


def live_tokens(token_ids: Iterable[int], now: datetime) -> set[int]:
    return set(PlayerToken.live(now).only("pk").in_bulk(list(token_ids)))
