"""What blackjack dealers were seen to pay wrongly. These are chips on a table, and touch no wallet."""

from collections import Counter
from decimal import Decimal

from django.db.models import Sum
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from rounds.blackjack.chips import EXPONENTS
from rounds.models import SeatPayout
from settlement.reports import charts
from settlement.reports.sheet import Money, Scope, Sheet, columns, share

ABOUT = gettext_lazy(
    "Seats whose payout the cameras could check, in the currency of their chips. A finding that is "
    "dismissed, or a card that is fixed, is booked on its own day."
)


def by_table(scope: Scope) -> Sheet:
    sums = list(
        SeatPayout.objects.filter(scope.covers("at"))
        .values_list("table__code", "currency")
        .annotate(Sum("checked"), Sum("mispays"), Sum("overpaid"), Sum("underpaid"))
        .order_by("-mispays__sum", "table__code", "currency")
    )
    of_table: Counter[str] = Counter()
    for table, _currency, _checked, mispays, *_amounts in sums:
        of_table[table] += mispays
    seats = sum(row[2] for row in sums)
    wrong = of_table.total()
    return Sheet(
        columns=columns(
            words=[_("Table"), _("Currency")],
            figures=[
                _("Seats checked"),
                pgettext("count", "Mispays"),
                pgettext("of mispays", "Rate"),
                pgettext("amount", "Overpaid"),
                pgettext("amount", "Underpaid"),
            ],
        ),
        rows=[
            [table, code or _("Chips not read"), checked, mispays, share(mispays, checked)]
            + [Money(Decimal(amount).scaleb(-EXPONENTS[code]), code) if code else None for amount in amounts]
            for table, code, checked, mispays, *amounts in sums
        ],
        totals=[_("Total"), "", seats, wrong, share(wrong, seats), None, None],
        headline={
            pgettext("count", "Mispays"): wrong,
            _("Seats checked"): seats,
            pgettext("of mispays", "Rate"): share(wrong, seats),
        },
        chart=charts.amounts(_("Mispays by table"), ((table, Decimal(n)) for table, n in of_table.items())),
        nothing=_("No blackjack payout was checked"),
    )
