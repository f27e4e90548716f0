from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial

import pytest
from django.db import DatabaseError, transaction

from common.errors import Refusal
from settlement import books, monthly_statements
from settlement.models import Currency, MonthlyStatement, Operator
from tests.support.billing import APRIL, MARCH, MAY, Billed
from tests.support.races import race
from tests.support.studio import BANKER_SIX, PLAYER_NINE


def refusal(operation, *args, **options):
    with pytest.raises(Refusal) as refused:
        operation(*args, **options)
    return refused.value.code


@pytest.mark.both_databases
def test_a_month_is_converted_rounded_and_issued_and_then_nothing_changes_it(make_studio, clock):
    casino = Billed(make_studio, clock)
    clock.now = datetime(2031, 3, 31, 23, 59, tzinfo=UTC)
    casino.lose(EUR=1001, VND=2_500_000, BTC=12_345)
    draft = casino.statement()
    assert monthly_statements.missing(draft) == "a rate for BTC and VND"
    assert (draft.figures.revenue, draft.figures.amount_due) == (None, None)
    assert refusal(casino.issue) == "MONTH_OPEN"
    clock.now = datetime(2031, 4, 1, 0, 4, 59, tzinfo=UTC)
    assert refusal(casino.issue) == "MONTH_OPEN"
    clock.advance(1)
    assert refusal(casino.issue) == "STATEMENT_INCOMPLETE"

    casino.set_rates(VND="0.00003701", BTC="91234.5678901234567891")
    stale = casino.statement()
    assert stale.figures.sections[0].rate == Decimal("91234.5678901234567891")
    # 11.2629… and exactly 92.525, and then 12.5% of 113.80 is exactly 14.225.
    assert [section.converted for section in stale.figures.sections] == [1126, 1001, 9253]
    assert (stale.figures.revenue, stale.figures.amount_due) == (11380, 1423)

    casino.change(billing_currency="VND")
    assert monthly_statements.missing(casino.statement()) == "a rate for BTC and EUR"
    casino.set_rates(BTC="2465000000", EUR="0")
    assert [section.converted for section in casino.statement().figures.sections] == [304_304, 0, 2_500_000]
    assert refusal(monthly_statements.issue, stale, act=casino.studio.act()) == "STATEMENT_CHANGED"
    casino.change(billing_currency="EUR", revenue_share=None)
    assert refusal(casino.issue) == "STATEMENT_INCOMPLETE"
    casino.change(revenue_share="12.5", sandbox=True)
    assert casino.statement() is None
    assert refusal(monthly_statements.issue, stale, act=casino.studio.act()) == "NO_STATEMENT"
    casino.change(sandbox=False)
    casino.issue()

    assert refusal(monthly_statements.issue, stale, act=casino.studio.act()) == "ALREADY_ISSUED"
    assert refusal(casino.set_rates, VND="1") == "ALREADY_ISSUED"
    for change in (
        lambda: MonthlyStatement.objects.update(content={}),
        MonthlyStatement.objects.all().delete,
    ):
        with pytest.raises(DatabaseError), transaction.atomic():
            change()

    # The round is voided in April, which gives the same amount back.
    casino.studio.cancel()
    casino.set_rates(APRIL, VND="0.00003701", BTC="91234.5678901234567891")
    assert casino.statement(APRIL).figures.amount_due == -1423
    casino.change(name="Renamed", time_zone="Asia/Tokyo", revenue_share=50, sandbox=True)
    Currency.objects.update(decimals=4)
    assert [each.figures for each in monthly_statements.for_operator(casino.operator, now=clock())] == [
        stale.figures
    ]


@pytest.mark.both_databases
def test_every_bet_is_billed_once_though_the_time_zone_changes(make_studio, clock):
    casino = Billed(make_studio, clock)
    for stake, at in [(100, (3, 31, 20)), (200, (4, 1, 2)), (400, (4, 30, 20)), (800, (5, 1, 2))]:
        clock.now = datetime(2031, *at, tzinfo=UTC)
        casino.lose(EUR=stake)
    clock.now = datetime(2031, 6, 2, tzinfo=UTC)

    def revenues():
        return [
            each.figures.revenue for each in monthly_statements.for_operator(casino.operator, now=clock())
        ]

    assert revenues() == [0, 800, 600, 100]
    casino.change(time_zone="Asia/Tokyo")
    assert revenues() == [0, 1200, 300]
    casino.change(time_zone="UTC")
    casino.issue(APRIL)
    for zone in ("Asia/Tokyo", "America/New_York"):
        casino.change(time_zone=zone)
        assert revenues() == [0, 800, 600, 100]
    march, april, may = (casino.statement(month).figures for month in (MARCH, APRIL, MAY))
    assert (march.end, may.start) == (april.start, april.end)
    assert casino.statement(date(2031, 7, 1)) is None


@pytest.mark.both_databases
def test_each_operators_month_is_the_sum_of_its_own_days(make_studio, clock):
    casino = Billed(make_studio, clock)
    eastern = Billed(make_studio, clock, name="Eastern", table="B002", time_zone="Asia/Tokyo")
    for at in [(3, 1, 0), (3, 31, 14), (3, 31, 16)]:
        clock.now = datetime(2031, *at, tzinfo=UTC)
        casino.lose(EUR=100)
        eastern.lose(EUR=1000)
        eastern.studio.correct(PLAYER_NINE)
        eastern.studio.correct(BANKER_SIX)

    statements = monthly_statements.for_month(Operator.objects.order_by("name"), MARCH, now=clock())
    assert [each.figures.revenue for each in statements] == [300, 2000]
    days = [date(2031, 3, number) for number in range(1, 32)]
    periods = [books.Period.of_days(day, day, eastern.operator.zone) for day in days]
    totals = [total for period in periods for total in books.control_totals(eastern.operator, period)]
    [line] = statements[1].figures.sections[0].lines
    assert [line.bets, line.staked, line.returned, line.revenue] == [
        sum(column) for column in list(zip(*totals, strict=True))[2:]
    ]


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_those_who_race_an_issue_are_told_that_it_came_first(make_studio, clock):
    casino = Billed(make_studio, clock)
    casino.lose(VND=2_500_000)
    casino.set_rates(VND="0.00004")
    clock.now = datetime(2031, 4, 2, tzinfo=UTC)

    late = [partial(refusal, casino.issue), partial(refusal, casino.set_rates, VND="1")]
    issued, *refusals = race([casino.issue, *late], stalled="settlement_monthlystatement")
    assert (issued.figures.amount_due, refusals) == (1250, ["ALREADY_ISSUED"] * 2)
