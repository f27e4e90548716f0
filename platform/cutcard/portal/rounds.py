"""Rounds as an operator may see them: what its players saw, and their bets."""

from typing import Any

from django.http import Http404, HttpResponse

from cutcard.backoffice.finance.row_lists import newest_of
from cutcard.backoffice.floor.rounds import Filter, RoundAdmin
from cutcard.backoffice.kit.pages import page
from rounds.models import Round
from settlement import past_outcomes, table_access
from settlement.models import Operator
from settlement.table_access import Access
from tables.models import Table

CONTESTS_SHOWN = 50


class RoundPages(RoundAdmin):
    def get_row(self, request: Any, pk: Any) -> Round:
        round_: Round = super().get_row(request, pk)
        if not table_access.operator_may_read_round(request.portal_operator, round_):
            raise Http404
        return round_

    def listing(self, request: Any) -> HttpResponse:
        """List the rounds at the operator's tables. Any other is reached by its key or from a bet."""
        tables = Access.of_operator(request.portal_operator).every_table()
        form: Any = Filter(request.GET)
        form.fields["table"].queryset = Table.objects.filter(
            code__in=[each.code for each in tables]
        ).order_by("code")
        return self.filtered(request, form, self.get_queryset(request).filter(table__in=tables))

    def detail(self, request: Any, round_: Round) -> HttpResponse:
        operator: Operator = request.portal_operator
        bets = round_.bets.filter(operator=operator).prefetch_related("player", "currency")
        contests = round_.disputes.filter(player__operator=operator).select_related("player")
        return page(
            request,
            "portal/round.html",
            title=str(round_),
            original=round_,
            of_round=round_,
            outcomes=past_outcomes.of_round(round_),
            contests=contests.order_by("-pk")[:CONTESTS_SHOWN],
            page=newest_of(request, bets),
        )
