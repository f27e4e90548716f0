"""The list of shoes, and each shoe's page. No player or operator gets either."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import BigIntegerField, Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from cutcard.backoffice.floor import shoe_roads, shoe_summary
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.paging import newest_first
from rounds.games import GAMES
from rounds.models import Round, Shoe, Stream
from settlement.reports import shoe_revenue
from tables.models import Source, Table

ROUNDS, CHANGES = 100, 25
#: One integer that sorts rounds by number and then by id. A snapshot can bring a round after later ones.
PLACE = Cast(Cast("number", BigIntegerField()) * 10**12 + F("pk"), BigIntegerField())


class Filter(forms.Form):
    table = forms.ModelChoiceField(
        Table.objects.filter(game__in=list(GAMES)).order_by("code"),
        label=gettext_lazy("Table"),
        required=False,
        empty_label=gettext_lazy("Any"),
    )
    source = forms.ModelChoiceField(
        Source.objects.order_by("name"),
        label=gettext_lazy("Source"),
        required=False,
        empty_label=gettext_lazy("Any"),
    )
    status = forms.ChoiceField(
        label=gettext_lazy("Status"),
        choices=[
            ("", gettext_lazy("Any")),
            ("current", pgettext_lazy("shoe", "Current")),
            ("overdrawn", pgettext_lazy("shoe", "Overdrawn")),
        ],
        required=False,
    )
    key = forms.CharField(label=gettext_lazy("Shoe"), required=False, max_length=64)

    def narrow(self, shoes: QuerySet[Shoe]) -> QuerySet[Shoe]:
        if not self.is_valid():
            return shoes.none()
        chosen = self.cleaned_data
        if table := chosen["table"]:
            current = Stream.objects.filter(source_table__table=table).values("shoe")
            shoes = shoes.filter(
                Q(Exists(Round.objects.filter(shoe=OuterRef("pk"), table=table))) | Q(pk__in=current)
            )
        if chosen["source"]:
            shoes = shoes.filter(source_table__source=chosen["source"])
        if chosen["status"] == "current":
            shoes = shoes.filter(pk__in=Stream.objects.values("shoe"))
        elif chosen["status"] == "overdrawn":
            shoes = shoes.filter(overdrawn__isnull=False)
        return shoes.filter(key__icontains=chosen["key"]) if chosen["key"] else shoes


@admin.register(Shoe)
class ShoeAdmin(BackOfficeAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[Shoe]:
        return Shoe.objects.select_related(
            "source_table__source", "source_table__stream", "source_table__table"
        )

    def listing(self, request: HttpRequest) -> HttpResponse:
        form = Filter(request.GET)
        found = newest_first(request, form.narrow(self.get_queryset(request)))
        return page(
            request,
            "backoffice/floor/shoes/list.html",
            title=_("Shoes"),
            page=found,
            summaries=shoe_summary.of_shoes(found.rows),
            form=form,
        )

    def detail(self, request: HttpRequest, shoe: Shoe) -> HttpResponse:
        [summary] = shoe_summary.of_shoes([shoe])
        in_order = shoe.rounds.annotate(place=PLACE, corrected=shoe_summary.CORRECTED)
        rounds = newest_first(request, in_order, size=ROUNDS, cursor="rounds", key="place")
        money: dict[str, Any] = {}
        if request.user.has_perm("settlement.view_tally"):
            revenue = shoe_revenue.by_round(rounds.rows)
            for round_ in rounds.rows:
                round_.revenue = revenue.get(round_.pk, [])
            money = {"shows_money": True, "totals": shoe_revenue.totals(shoe)}
        return page(
            request,
            "backoffice/floor/shoes/shoe.html",
            title=_("Shoe %(shoe)s") % {"shoe": shoe},
            original=shoe,
            summary=summary,
            overdrawn=shoe_summary.overdrawn_cards(shoe),
            roads=shoe_roads.draw(shoe, summary.game) if summary.game else None,
            rounds=rounds,
            changes=newest_first(request, shoe_summary.changes(shoe), size=CHANGES, cursor="changes"),
            **money,
        )
