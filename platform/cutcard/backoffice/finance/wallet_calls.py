"""The list of calls to operators' wallets, and each call's page."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.contrib import admin
from django.db.models import Count, Exists, F, Min, OuterRef, Q, QuerySet, Subquery, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cutcard.backoffice.finance import wallet_call_page
from cutcard.backoffice.finance.row_lists import FilteredListAdmin
from cutcard.backoffice.finance.wallet_call_filter import ALL, CallFilter, in_round
from cutcard.backoffice.kit.pages import operator_of
from rounds.models import Round
from settlement.models import Closing, Currency, Operator, Player, WalletCall, WalletTry
from settlement.models.wallet_calls import IS_DEBT
from settlement.reports.cells import as_csv_value
from settlement.wallets import remedies

Name = WalletCall.Name

#: The sidebar counts no further, because every page shows it.
MOST_COUNTED = 999


def attention_count(request: HttpRequest) -> str:
    """Return how many calls need attention, or nothing if none does."""
    calls = _own(request, remedies.needing_attention(timezone.now()))
    count = calls[: MOST_COUNTED + 1].count()
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count or "")


@admin.register(WalletCall)
class WalletCallAdmin(FilteredListAdmin):
    views = ("send_all",)
    row_views = ("send", "close", "approve", "reject")
    send_all = staticmethod(wallet_call_page.send_all)
    send = staticmethod(wallet_call_page.send)
    close = staticmethod(wallet_call_page.close)
    approve = staticmethod(wallet_call_page.approve)
    reject = staticmethod(wallet_call_page.reject)

    title = gettext_lazy("Wallet calls")
    csv_name = "wallet-calls"
    lede = gettext_lazy(
        "Every call that moves money in a seamless wallet, newest first. "
        "One needs attention once it is refused, or has had no answer for ten minutes."
    )
    list_template = "wallet_calls/list.html"
    rows_template = "backoffice/finance/rows/wallet_calls.html"
    filter_form = CallFilter
    operator_path = "operator"
    csv_header = (
        *("Call id", "Made", "Time zone", "Operator", "Player", "Name", "Amount", "Currency", "Round"),
        *("Reason", "Debit", "Adjustment", "State", "Debt", "Tries", "Ended", "Last status", "Last answer"),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[WalletCall]:
        pending = Closing.objects.filter(call=OuterRef("pk"), state=Closing.State.PENDING)
        calls: QuerySet[WalletCall] = self.own_rows(request).annotate(
            currency=F("player__currency"), is_on_hold=Exists(pending)
        )
        return calls.prefetch_related("operator", "player__currency", "round")

    def of_round(self, rows: QuerySet[WalletCall], round_: Round) -> QuerySet[WalletCall]:
        return rows.filter(in_round(round_))

    def sums(self, of_player: Player | None) -> dict[str, Any]:
        added_up = {
            _("Debits that made bets"): Q(name=Name.DEBIT, state=WalletCall.State.DONE),
            _("Credits"): Q(name=Name.CREDIT),
            _("Adjusts"): Q(name=Name.ADJUST),
            _("Rollbacks"): Q(name=Name.ROLLBACK),
        }
        return {heading: Sum("amount", filter=which, default=0) for heading, which in added_up.items()}

    def list_context(self, request: HttpRequest, form: CallFilter) -> dict[str, Any]:
        now = timezone.now()
        tabs = [
            (name, title, None if name == ALL else _own(request, calls(now)).count())
            for name, (title, calls) in form.tabs.items()
        ]
        is_summed_up = form.show == "attention" and not operator_of(request)
        return {"tabs": tabs, "operators": _stuck_by_operator(form.chosen) if is_summed_up else []}

    def csv_rows(self, rows: QuerySet[WalletCall]) -> Iterator[Sequence[object]]:
        currencies, zone = Currency.objects.in_bulk(), timezone.get_current_timezone_name()
        last_try = WalletTry.objects.filter(call=OuterRef("pk")).order_by((F("pk") + 0).desc())[:1]
        named: QuerySet[Any] = rows.annotate(
            operator_name=F("operator__name"),
            external_id=F("player__external_id"),
            round_key=F("round__key"),
            debit_key=F("debit__key"),
            last_status=Subquery(last_try.values("status")),
            last_answer=Subquery(last_try.values("text")),
        )
        for call in named.defer("bets", "refusal"):
            amount = currencies[call.currency].to_major_units(call.amount)
            yield (
                *(call.key, as_csv_value(call.created_at), zone, call.operator_name, call.external_id),
                *(call.name, amount, call.currency, call.round_key, call.reason, call.debit_key),
                *(call.adjustment_id, call.state, "yes" if call.is_debt else "no", call.try_count),
                *(as_csv_value(call.ended_at), call.last_status, call.last_answer),
            )

    def detail(self, request: HttpRequest, row: WalletCall) -> HttpResponse:
        return wallet_call_page.show(request, row)


def _own(request: HttpRequest, calls: QuerySet[WalletCall]) -> QuerySet[WalletCall]:
    return calls.filter(operator=own) if (own := operator_of(request)) else calls


def _stuck_by_operator(chosen: Operator | None) -> list[Any]:
    calls = remedies.needing_attention(timezone.now())
    return list(
        (calls.filter(operator=chosen) if chosen else calls)
        .values("operator", "operator__name")
        .annotate(
            calls=Count("*"),
            debts=Count("pk", filter=IS_DEBT),
            resendable=Count("pk", filter=remedies.IS_RETRIED),
            oldest=Min("created_at"),
        )
        .order_by("operator__name")
    )
