"""Moves an operator between the two kinds of wallet, and keeps its signing secret."""

import base64
import secrets
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from common import formats, locks
from common.encryption import reveal
from common.errors import Refusal
from settlement import sql
from settlement.models import Operator, ReportedBalance, Wallet
from tables.staff_log import Act

USUAL_OVERLAP, LONGEST_OVERLAP = timedelta(hours=24), timedelta(days=30)
SECRET_FIELDS = ["wallet_secret", "old_wallet_secret", "old_wallet_secret_until"]


def switch(operator: Operator) -> str | None:
    """Check that the operator can take the kind of wallet that it now names, and return its secret if any.

    The caller saves `wallet_url`, in the same transaction.
    """
    _require_no_money(operator)  # first without the locks, so that a refusal holds up nobody
    # A new player's foreign key shares the operator's row lock, and whatever moves money locks a wallet
    # before it reads which kind the operator has.
    Operator.objects.select_for_update().get(pk=operator.pk)
    sql.run("lock_operators_wallets", operator=operator.pk)
    _require_no_money(operator)

    ReportedBalance.objects.filter(player__operator=operator).delete()
    operator.wallet_secret = new_secret() if operator.is_seamless else ""
    operator.old_wallet_secret, operator.old_wallet_secret_until = "", None
    operator.save(update_fields=SECRET_FIELDS)
    return operator.wallet_secret or None


@transaction.atomic
def rotate_secret(operator: Operator, *, overlap: timedelta = USUAL_OVERLAP, act: Act) -> str:
    """Make a new secret and return it. The one that it replaces also signs, until the overlap is over."""
    locks.staff_edit()
    operator.refresh_from_db()
    if not operator.is_seamless:
        raise Refusal(
            "WALLET_NOT_SEAMLESS",
            _("%(operator)s has no wallet_url, and so no secret to replace.") % {"operator": operator},
        )
    # With no overlap the old secret is not read, so this also replaces one whose encryption key is lost.
    operator.old_wallet_secret = reveal(operator.wallet_secret) if overlap else ""
    operator.old_wallet_secret_until = act.now + overlap
    operator.wallet_secret = new_secret()
    operator.save(update_fields=SECRET_FIELDS)
    act.log("rotate wallet secret", operator, after={"older secret ends": act.now + overlap})
    return operator.wallet_secret


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def _require_no_money(operator: Operator) -> None:
    wallets = Wallet.objects.filter(player__operator=operator)
    counts = {
        _("Players with a balance: %(count)s."): wallets.exclude(balance=0).count(),
        _("Players with an open bet: %(count)s."): wallets.exclude(in_play=0).count(),
        _("Unanswered wallet calls: %(count)s."): operator.wallet_calls.filter(ended_at=None).count(),
    }
    if found := [what % {"count": formats.number(count)} for what, count in counts.items() if count]:
        detail = _("The kind of wallet cannot change while money is outstanding.")
        raise ValidationError({"wallet_url": " ".join([detail, *found])})
