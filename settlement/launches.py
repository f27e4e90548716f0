"""Sends an operator's player to the table page, and tells that page whose site it is on."""

from datetime import datetime

from django.core import signing
from django.db import transaction

from common.errors import Refusal
from settlement import players
from settlement.models import Currency, Operator, PlaySession
from settlement.table_access import Access


@transaction.atomic
def launch(
    operator: Operator,
    *,
    external_id: str,
    currency: Currency,
    now: datetime,
    table: str | None = None,
    session: str = "",
    return_url: str = "",
    cashier_url: str = "",
    reality_check_minutes: int | None = None,
) -> tuple[str, datetime]:
    """Add the player if they are new, and return a token with its expiry time. A refusal adds nobody."""
    if operator.status == Operator.Status.SUSPENDED:
        raise players.suspension()
    if table is not None and not Access.of_operator(operator).table(table):
        raise Refusal("NOT_FOUND", "table: you have no table with this code.", 404)
    player, _ = players.register(operator, external_id=external_id, currency=currency, now=now)
    issued = players.issue_token(
        player, now=now, session=session, return_url=return_url, cashier_url=cashier_url
    )
    PlaySession.objects.filter(player=player).update(launch_minutes=reality_check_minutes)
    return issued


def site_of(operator_id: int) -> str:
    """Return the operator's name in a launch URL. It is signed, so that nobody can guess another's."""
    return _signer().sign(str(operator_id))


def operator_at(site: str) -> Operator | None:
    try:
        return Operator.objects.filter(pk=_signer().unsign(site)).first()
    except signing.BadSignature:
        return None


def _signer() -> signing.Signer:
    return signing.Signer(salt="cutcard.site", sep=".")
