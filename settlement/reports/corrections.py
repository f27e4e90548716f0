"""Every time that a round's outcome was changed, or a round was voided, with the money that moved then."""

from collections import Counter
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from django.db.models import BigIntegerField, Case, Exists, F, OuterRef, Q, QuerySet, Sum, When
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext, pgettext_lazy

from rounds.models import Origin, Revision
from settlement.models import Account, Bet, Cause, Correction, Entry
from settlement.reports import charts
from settlement.reports.sheet import Cell, Scope, Sheet, columns

ABOUT = gettext_lazy(
    "Outcomes that were changed or decided late, and rounds that were voided, each on the day that it "
    "took effect. The figures are what moved at that moment in the chosen currency. Taken back less "
    "paid is the change in revenue, which the Revenue report shows as corrections."
)
MOVED = (
    pgettext_lazy("money moved", "Paid"),
    pgettext_lazy("money moved", "Taken back"),
    gettext_lazy("Goodwill"),
    pgettext_lazy("money moved", "Refunded"),
    gettext_lazy("Paid late"),
)
KINDS = {
    "Void": gettext_lazy("Void"),
    "Late result": gettext_lazy("Late result"),
    "Correction": gettext_lazy("Correction"),
}
TO_WALLET = Case(
    When(to_account=Account.WALLET, then=F("amount")), default=-F("amount"), output_field=BigIntegerField()
)


class Change(NamedTuple):
    at: datetime
    revision: Revision
    by: str
    reason: str

    @property
    def kind(self) -> str:
        if self.revision.cancels:
            return "Void"
        return "Late result" if self.at == self.revision.round.settled_at else "Correction"


def corrections_and_voids(scope: Scope) -> Sheet:
    corrections = Correction.objects.filter(scope.covers("at"))
    # A cancel that comes before any outcome takes effect at once, and corrects nothing.
    cancels = Revision.objects.filter(
        scope.covers("created_at"),
        ~Exists(Correction.objects.filter(round=OuterRef("round"), revision=OuterRef("pk"))),
        origin=Origin.CANCEL,
        round__settled_at=F("created_at"),
    )
    if scope.operator:
        had_bets = Exists(Bet.objects.filter(round=OuterRef("round"), operator=scope.operator))
        corrections, cancels = corrections.filter(had_bets), cancels.filter(had_bets)
    changes = [
        Change(each.at, each.revision, decision.by.username, decision.reason)
        if (decision := each.decision)
        else Change(each.at, each.revision, _("The source"), each.revision.get_reason_display())
        for each in corrections.select_related("revision__round__shoe", "decision__by").order_by("-pk")
    ]
    changes += [
        Change(c.created_at, c, _("The source"), c.get_reason_display())
        for c in cancels.select_related("round__shoe")
    ]
    changes.sort(key=lambda change: change.at, reverse=True)

    moved = _moved(scope, corrections.values("round").union(cancels.values("round")))
    figures = [moved.pop((change.revision.round_id, change.at), [0] * len(MOVED)) for change in changes]
    sums = [sum(each[n] for each in figures) for n in range(len(MOVED))]
    paid, taken_back, goodwill = sums[:3]

    kinds = Counter(change.kind for change in changes)
    by_day = Counter(timezone.localdate(change.at, scope.zone) for change in changes)
    rows: list[list[Cell]] = [
        [
            change.at,
            change.revision.round,
            str(KINDS[change.kind]),
            change.by,
            change.reason,
            *map(scope.money, each),
        ]
        for change, each in zip(changes[: scope.limit], figures, strict=False)
    ]
    return Sheet(
        columns=columns(
            words=[_("Time"), _("Round"), _("Kind"), pgettext("who changed it", "By"), _("Reason")],
            figures=MOVED,
        ),
        rows=rows,
        totals=[_("Total"), "", "", "", "", *map(scope.money, sums)],
        headline={
            _("Corrections"): kinds["Correction"],
            _("Voids"): kinds["Void"],
            _("Change in revenue"): scope.money(taken_back - paid),
            pgettext("money moved", "Taken back"): scope.money(taken_back),
            _("Goodwill"): scope.money(goodwill),
        },
        chart=charts.over_time(
            _("Corrections, voids and late results"),
            {day: Decimal(n) for day, n in by_day.items()},
            scope.first,
            scope.last,
        ),
        nothing=_("No round was corrected or voided"),
    )


def _moved(scope: Scope, rounds: QuerySet[Any, Any]) -> dict[tuple[int, datetime], list[int]]:
    """Return the `MOVED` amounts, by round and time.

    As on a dispute's page, each wallet counts by its net change.
    """
    entries = Entry.objects.filter(
        scope.covers("created_at"),
        scope.counts("player__operator"),
        round__in=rounds,
        currency=scope.currency,
        cause__in=[Cause.PAYOUT, Cause.CORRECTION, Cause.GOODWILL, Cause.REFUND],
    )
    wallets = entries.values_list("round", "created_at", "player").annotate(
        net=Sum(TO_WALLET, filter=Q(cause__in=[Cause.CORRECTION, Cause.GOODWILL]), default=0),
        goodwill=Sum(TO_WALLET, filter=Q(cause=Cause.GOODWILL), default=0),
        refunded=Sum(TO_WALLET, filter=Q(cause=Cause.REFUND), default=0),
        paid_late=Sum(TO_WALLET, filter=Q(cause=Cause.PAYOUT), default=0),
    )
    moved: dict[tuple[int, datetime], list[int]] = {}
    for round_id, at, _player, net, goodwill, refunded, paid_late in wallets.iterator():
        sums = moved.setdefault((round_id, at), [0] * len(MOVED))
        for n, amount in enumerate((max(net, 0), max(-net, 0), goodwill, refunded, paid_late)):
            sums[n] += amount
    return moved
