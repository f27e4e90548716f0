from django import forms
from django.contrib import admin
from django.db.models import Count, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from common import formats
from cutcard.backoffice.finance.disputes import opening
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.paging import newest_first
from rounds import betting_window
from rounds.models import Round, Status
from settlement.models import Bet, Currency, Entry
from tables.models import Table

ROWS = 25


class Filter(forms.Form):
    """The list's filters. Each field's name is its queryset lookup."""

    table = forms.ModelChoiceField(
        Table.objects.order_by("code"),
        label=gettext_lazy("Table"),
        required=False,
        empty_label=gettext_lazy("Any"),
    )
    status = forms.ChoiceField(
        label=gettext_lazy("Status"), choices=[("", gettext_lazy("Any")), *Status.choices], required=False
    )
    key = forms.CharField(label=gettext_lazy("Round key"), required=False, max_length=128)


@admin.register(Round)
class RoundAdmin(BackOfficeAdmin):
    row_views = ("dispute",)
    dispute = staticmethod(opening.on_round)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Round]:
        return Round.objects.select_related("source", "source_table__source", "table", "shoe")

    def listing(self, request: HttpRequest) -> HttpResponse:
        return self.filtered(request, Filter(request.GET), self.get_queryset(request))

    def filtered(self, request: HttpRequest, form: Filter, rows: QuerySet[Round]) -> HttpResponse:
        if form.is_valid():
            rows = rows.filter(**{name: value for name, value in form.cleaned_data.items() if value})
        found = newest_first(request, rows if form.is_valid() else rows.none())
        return page(request, "backoffice/floor/rounds/list.html", title=_("Rounds"), page=found, form=form)

    def detail(self, request: HttpRequest, round_: Round) -> HttpResponse:
        bets, entries = Bet.objects.filter(round=round_), Entry.objects.filter(round=round_)
        currencies = Currency.objects.in_bulk()
        totals = bets.values("currency").annotate(
            bets=Count("pk"),
            players=Count("player", distinct=True),
            held=Sum("held"),
            returned=Sum("returned"),
        )
        return page(
            request,
            "backoffice/floor/rounds/round.html",
            title=str(round_),
            original=round_,
            margin_ms=betting_window.terms_of(round_).margin_ms,
            disputes=round_.disputes.order_by("-pk")[:10],
            totals=[
                {
                    **row,
                    "currency": currencies[row["currency"]],
                    "who": _bets_by_players(row["bets"], row["players"]),
                }
                for row in totals.order_by("currency")
            ],
            bets=newest_first(request, bets.select_related("player", "currency"), size=ROWS, cursor="bets"),
            entries=newest_first(
                request, entries.select_related("player", "currency"), size=ROWS, cursor="ledger"
            ),
        )


def _bets_by_players(bets: int, players: int) -> str:
    return _("%(bets)s by %(players)s") % {
        "bets": ngettext("%(count)s bet", "%(count)s bets", bets) % {"count": formats.number(bets)},
        "players": ngettext("%(count)s player", "%(count)s players", players)
        % {"count": formats.number(players)},
    }
