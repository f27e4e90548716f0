"""What is owed to players and by them, and what is on its way to operators, at the end of the period."""

from dataclasses import replace

from django.db.models import F, OuterRef, Q, Subquery, Sum, Value
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from settlement import sql
from settlement.models import Operator, Outcome, Player, WalletCall, WalletTry
from settlement.reports import charts
from settlement.reports.sheet import Cell, Scope, Sheet, columns

ABOUT = gettext_lazy(
    "Wallets as they stood at the end of the period's last day, or as they stand now if it has not ended."
)
CALL_COLUMNS = [
    gettext_lazy("On its way"),
    gettext_lazy("Rollbacks"),
    gettext_lazy("To take back"),
    gettext_lazy("Refused debts"),
]


def by_operator(scope: Scope) -> Sheet:
    """Return each operator's wallets and, if any operator is seamless, its open calls beside them."""
    sheet, calls = _wallets(scope), _open_calls(scope)
    counted = [scope.operator] if scope.operator else Operator.objects.filter(sandbox=False)
    if not (calls or any(operator.is_seamless for operator in counted)):
        return sheet
    nothing = scope.money(0)
    wallets = {str(name): figures for name, *figures in sheet.rows}
    totals = [scope.money(sum(amounts[n] for amounts in calls.values())) for n in range(len(CALL_COLUMNS))]
    return replace(
        sheet,
        columns=[*sheet.columns, *columns(words=[], figures=CALL_COLUMNS)],
        rows=[
            [
                name,
                *wallets.get(name, [0, nothing, nothing, 0, nothing]),
                *map(scope.money, calls.get(name, [0] * len(CALL_COLUMNS))),
            ]
            for name in wallets | calls
        ],
        totals=[*sheet.totals, *totals],
        headline=sheet.headline | {_("On its way to operators"): totals[0], _("Refused debts"): totals[-1]},
        nothing=_("Cutcard held no player's money, and no call was open"),
        optional_columns=len(CALL_COLUMNS),
    )


def _open_calls(scope: Scope) -> dict[str, list[int]]:
    """Return the amounts of `CALL_COLUMNS` by operator. Rollbacks are apart: some give nothing back."""
    is_open, is_debt = Q(ended_at=None), Q(amount__lt=0, state=WalletCall.State.REFUSED)
    calls = WalletCall.objects.filter(scope.counts("operator"), player__currency=scope.currency)
    if scope.end <= timezone.now():
        is_open = (is_open | Q(ended_at__gte=scope.end)) & Q(created_at__lt=scope.end)
        tries = WalletTry.objects.filter(call=OuterRef("pk"), at__lt=scope.end).order_by((F("pk") + 0).desc())
        calls = calls.alias(last_outcome=Coalesce(Subquery(tries.values("outcome")[:1]), Value("")))
        is_debt = Q(amount__lt=0, last_outcome=Outcome.REFUSED)
    is_rollback = Q(name=WalletCall.Name.ROLLBACK)
    sums = (
        calls.filter(is_open)
        .exclude(name=WalletCall.Name.DEBIT)
        .values_list("operator__name")
        .annotate(
            on_its_way=Sum("amount", filter=Q(amount__gt=0) & ~is_rollback, default=0),
            rolling_back=Sum("amount", filter=is_rollback, default=0),
            taking_back=-Sum("amount", filter=Q(amount__lt=0) & ~is_debt, default=0),
            debts=-Sum("amount", filter=is_debt, default=0),
        )
        .order_by("operator__name")
    )
    return {name: list(map(int, amounts)) for name, *amounts in sums}


def _wallets(scope: Scope) -> Sheet:
    def figures(in_credit: int, credit: int, in_play: int, in_debt: int, debt: int) -> list[Cell]:
        return [in_credit, scope.money(credit), scope.money(in_play), in_debt, scope.money(debt)]

    operators = sql.run("report_balances", **_sql_params(scope))
    totals = figures(*(sum(row[n] for row in operators) for n in range(1, 6)))
    return Sheet(
        columns=columns(
            words=[_("Operator")],
            figures=[
                _("Players in credit"),
                _("Owed to players"),
                _("In play"),
                _("Players in debt"),
                _("Owed by players"),
            ],
        ),
        rows=[[name, *figures(*sums)] for name, *sums in operators],
        totals=[_("Total"), *totals],
        headline={_("Owed to players"): totals[1], _("In play"): totals[2], _("Owed by players"): totals[4]},
        chart=charts.amounts(
            _("Owed to players"),
            ((row[0], scope.currency.to_major_units(row[2])) for row in operators),
            unit=scope.currency.code,
        ),
        nothing=_("No player had any money"),
    )


def debts(scope: Scope) -> Sheet:
    found = sql.run("report_debts", **_sql_params(scope), limit=scope.limit)
    players = Player.objects.select_related("operator", "wallet").in_bulk([row[0] for row in found])
    owed = [(players[player_id], debt) for player_id, debt, *_ in found]
    count, total = found[0][2:] if found else (0, 0)
    return Sheet(
        columns=columns(words=[_("Player"), _("Operator")], figures=[_("Owed")]),
        rows=[[player, player.operator.name, scope.money(debt)] for player, debt in owed],
        totals=[_("Total"), "", scope.money(total)],
        headline={_("Owed by players"): scope.money(total), _("Players in debt"): count},
        chart=charts.amounts(
            _("Debts"),
            ((player, scope.currency.to_major_units(debt)) for player, debt in owed),
            unit=scope.currency.code,
        ),
        nothing=_("No wallet was below zero"),
    )


def _sql_params(scope: Scope) -> dict[str, object]:
    return scope.sql_params | {"has_ended": scope.end <= timezone.now()}
