"""The list of players, with its filters and its CSV file."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from common import replica
from cutcard.backoffice.finance.filters import BooksFilter
from cutcard.backoffice.finance.row_lists import too_many_rows
from cutcard.backoffice.kit import csv_export
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.paging import newest_first
from cutcard.backoffice.kit.templatetags.finance import known_balance
from settlement.models import Player, ReportedBalance, Wallet, WalletCall
from settlement.models.accounts import SHOWN_BALANCE
from settlement.models.wallet_calls import IS_DEBT
from settlement.reports.cells import as_csv_value

CSV_HEADER = (
    *("Player", "Operator", "Balance", "In play", "Currency", "Limit set"),
    *("Blocked by the operator", "Blocked by the provider", "Excluded until", "Registered", "Time zone"),
)


def standings(now: datetime) -> dict[str, tuple[str, Q]]:
    debtors = WalletCall.objects.filter(IS_DEBT).values("player")
    reported = ReportedBalance.objects.filter(amount__lt=0).values("player")
    below_zero = Wallet.objects.filter(balance__lt=0).values("player").union(reported, all=True)
    return {
        "": (_("All"), Q()),
        "funded": (_("With money"), Q(shown_balance__gt=0) | Q(wallet__in_play__gt=0)),
        "debt": (
            _("In debt"),
            # The first part only spares the database from joining every player to their balances.
            Q(pk__in=below_zero.union(debtors, all=True)) & (Q(shown_balance__lt=0) | Q(pk__in=debtors)),
        ),
        "blocked": (_("Blocked"), Q(blocked=True) | Q(blocked_by_staff=True)),
        "excluded": (_("Self-excluded"), Q(excluded_until__gt=now)),
        "erased": (_("Erased"), Q(erased_at__isnull=False)),
    }


class PlayerFilter(BooksFilter):
    id = forms.CharField(label=gettext_lazy("Id contains"), required=False, max_length=128)
    field_order = ["id"]

    def __init__(self, request: HttpRequest, now: datetime) -> None:
        super().__init__(request)
        self.standings = standings(now)
        choices = [(name, label) for name, (label, _which) in self.standings.items()]
        self.fields["standing"] = forms.ChoiceField(
            label=pgettext("player", "Standing"), choices=choices, required=False
        )

    def condition(self) -> Q:
        asked = self.cleaned_data
        lookups = {
            "operator": self.chosen,
            "currency": asked["currency"],
            "external_id__icontains": asked["id"],
        }
        return self.standings[asked["standing"]][1] & Q(
            **{name: value for name, value in lookups.items() if value}
        )


def show(request: HttpRequest, players: QuerySet[Player]) -> HttpResponse:
    now = timezone.now()
    form = PlayerFilter(request, now)
    rows = (
        players.alias(shown_balance=SHOWN_BALANCE).filter(form.condition())
        if form.is_valid()
        else players.none()
    )
    if form.is_valid() and request.GET.get("format") == "csv":
        with replica.reading():
            if not rows[csv_export.MAX_ROWS :].exists():
                return csv_export.download(form.file_name("players"), CSV_HEADER, _csv_rows(rows))
        messages.error(request, too_many_rows())
    shown = newest_first(request, rows)
    return page(
        request, "backoffice/finance/players.html", title=_("Players"), form=form, page=shown, now=now
    )


def _csv_rows(players: QuerySet[Player]) -> Iterator[Sequence[object]]:
    zone = timezone.get_current_timezone_name()
    for player in players.order_by("pk").iterator():
        amounts = known_balance(player), player.wallet.in_play
        money = (None if each is None else player.currency.to_major_units(each) for each in amounts)
        blocks = ("yes" if blocked else "no" for blocked in (player.blocked, player.blocked_by_staff))
        yield (
            *(player.external_id, player.operator.name, *money, player.currency_id),
            *(player.limit_set and player.limit_set.name, *blocks),
            *(as_csv_value(player.excluded_until), as_csv_value(player.created_at), zone),
        )
