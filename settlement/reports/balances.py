"""What is owed to players and by them, at the end of the period."""

from django.utils import timezone

from settlement import sql
from settlement.models import Player
from settlement.reports import charts
from settlement.reports.sheet import Cell, Scope, Sheet, columns

ABOUT = "Wallets as they stood at the end of the period's last day, or as they stand now if it has not ended."


def by_operator(scope: Scope) -> Sheet:
    def figures(in_credit: int, credit: int, in_play: int, in_debt: int, debt: int) -> list[Cell]:
        return [in_credit, scope.money(credit), scope.money(in_play), in_debt, scope.money(debt)]

    operators = sql.run("report_balances", **_sql_params(scope))
    totals = figures(*(sum(row[n] for row in operators) for n in range(1, 6)))
    return Sheet(
        columns=columns(
            words=["Operator"],
            figures=["Players in credit", "Owed to players", "In play", "Players in debt", "Owed by players"],
        ),
        rows=[[name, *figures(*sums)] for name, *sums in operators],
        totals=["Total", *totals],
        headline={"Owed to players": totals[1], "In play": totals[2], "Owed by players": totals[4]},
        chart=charts.amounts(
            "Owed to players",
            ((row[0], scope.currency.to_major_units(row[2])) for row in operators),
            unit=scope.currency.code,
        ),
        nothing="No player had any money",
    )


def debts(scope: Scope) -> Sheet:
    found = sql.run("report_debts", **_sql_params(scope), limit=scope.limit)
    players = Player.objects.select_related("operator", "wallet").in_bulk([row[0] for row in found])
    owed = [(players[player_id], debt) for player_id, debt, *_ in found]
    count, total = found[0][2:] if found else (0, 0)
    return Sheet(
        columns=columns(words=["Player", "Operator"], figures=["Owed"]),
        rows=[[player, player.operator.name, scope.money(debt)] for player, debt in owed],
        totals=["Total", "", scope.money(total)],
        headline={"Owed by players": scope.money(total), "Players in debt": count},
        chart=charts.amounts(
            "Debts",
            ((player, scope.currency.to_major_units(debt)) for player, debt in owed),
            unit=scope.currency.code,
        ),
        nothing="No wallet was below zero",
    )


def _sql_params(scope: Scope) -> dict[str, object]:
    return scope.sql_params | {"has_ended": scope.end <= timezone.now()}
