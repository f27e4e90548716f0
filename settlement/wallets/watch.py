"""Raises an incident for each operator whose wallet refuses a call, or leaves one unanswered for too long."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet

from common.phrases import Text, number
from settlement import phrases
from settlement.models import Operator, WalletCall
from tables import incidents
from tables.models import Incident

CODE = "WALLET_CALLS_STUCK"
STUCK_AFTER = timedelta(minutes=10)
BATCH_SIZE = 5000


def stuck(now: datetime) -> QuerySet[WalletCall]:
    """Return the open calls that need finance."""
    too_old = Q(created_at__lte=now - STUCK_AFTER)
    was_refused = Q(state=WalletCall.State.REFUSED) | Q(flagged_at__isnull=False)
    return WalletCall.objects.filter(too_old | was_refused, ended_at=None)


def watch(now: datetime) -> None:
    """Report the calls that have become stuck, and clear an operator's incident once it has none."""
    new = stuck(now).filter(flagged_at=None)
    for operator in Operator.objects.filter(pk__in=new.values("operator")):
        with transaction.atomic():
            free = new.filter(operator=operator).select_for_update(no_key=True, skip_locked=True)
            ids = list(free.values_list("pk", flat=True)[:BATCH_SIZE])
            if WalletCall.objects.filter(pk__in=ids).update(flagged_at=now):
                incidents.report(CODE, _message(operator, now), about=None, now=now, subject=str(operator.pk))

    if reported := dict(
        Incident.objects.filter(code=CODE, resolved_at=None).values_list("fingerprint", "pk")
    ):
        for operator_id in stuck(now).values_list("operator", flat=True).distinct():
            reported.pop(incidents.fingerprint(CODE, None, str(operator_id)), None)
        if reported:
            Incident.objects.filter(pk__in=reported.values(), resolved_at=None).update(resolved_at=now)


def _message(operator: Operator, now: datetime) -> Text:
    theirs = stuck(now).filter(operator=operator)
    refused = theirs.filter(state=WalletCall.State.REFUSED).count()
    unanswered = theirs.count() - refused
    return phrases.CALLS_STUCK(operator=operator, refused=number(refused), unanswered=number(unanswered))
