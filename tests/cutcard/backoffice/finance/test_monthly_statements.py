from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from settlement.models import ExchangeRate, MonthlyStatement, Operator
from tables.models import StaffAction
from tests.support.billing import APRIL, Billed
from tests.support.pages import rows_of, text_of
from tests.support.tabs import Tab

LIST = "/admin/settlement/monthlystatement/"


@pytest.fixture
def casino(make_studio, clock):
    """Its March and April have ended."""
    casino = Billed(make_studio, clock, name="=Casino")
    casino.lose(EUR=1001, VND=2_500_000)
    clock.now = datetime(2031, 4, 2, tzinfo=UTC)
    casino.lose(VND=50_000)
    clock.now = datetime(2031, 5, 2, tzinfo=UTC)
    return casino


def test_finance_enters_rates_checks_the_amount_and_issues_once(casino, staff_client):
    fay, number = staff_client("Finance"), casino.statement().number
    url = f"{LIST}{number}/"
    assert Tab(fay, url, fay.get(f"{url}issue/", follow=True)).says == [
        "This statement needs a rate for VND."
    ]
    rates = Tab(fay, f"{url}rates/")
    assert "1 VND = … EUR It converts 2,500,000 VND of revenue." in rates.reads
    assert "no commas" in rates.press("Save rates", VND_EUR="0,000037", reason="The bank's.").reads
    casino.change(billing_currency="BTC")
    assert "was <del>EUR</del>" in rates.press("Save rates", VND_EUR="0.000037", reason="The bank's.").says[0]
    assert not ExchangeRate.objects.exists()
    casino.change(billing_currency="EUR")
    draft = rates.press("Save rates", VND_EUR="0.0000370", reason="The bank's.")
    assert "This is a draft." in draft.reads
    assert "2,500,000 VND 1 VND = 0.000037 EUR 92.50 EUR Total revenue 102.51 EUR" in draft.reads

    stale = Tab(fay, f"{url}issue/")
    casino.change(revenue_share=10)
    fresh = stale.press("Issue", reason="Checked.")
    assert "Amount due: was <del>12.81 EUR</del>, is now <ins>10.25 EUR</ins>" in fresh.says[0]
    assert not MonthlyStatement.objects.exists()
    issued = fresh.press("Issue")
    assert "draft" not in issued.reads
    assert "already sent" in fresh.press("Issue").says[0]
    assert stale.press("Issue", reason="Mine.").says == ["This statement is already issued."]
    assert "rates cannot change" in rates.press("Save rates", VND_EUR="1", reason="Late.").says[0]
    assert list(
        StaffAction.objects.filter(target_id=number).order_by("pk").values_list("after", flat=True)
    ) == [
        {"VND": "1 VND = 0.000037 EUR"},
        {"amount due": "10.25 EUR"},
    ]

    rows = rows_of(fay.get(f"{url}change/?format=csv"))
    period = ["2031-03-01 00:00:00+00:00", "2031-04-01 00:00:00+00:00"]
    assert rows[1][:6] == [number, "issued", "'=Casino", *period, "EUR"]
    assert [",".join(row[6:]) for row in rows] == [
        "Row,Currency,Game,Bets,Stakes,Returns,Revenue,Rate,Converted revenue,Share,Amount due,Note",
        "game,EUR,baccarat,1,10.01,0.00,10.01,,,,,",
        "game,VND,baccarat,1,2500000,0,2500000,,,,,",
        "conversion,EUR,,,,,,1,10.01,,,",
        "conversion,VND,,,,,,0.000037,92.50,,,",
        "due,,,,,,,,,0.1,10.25,This is not a tax invoice.",
    ]

    april = f"{LIST}{casino.statement(APRIL).number}/"
    rates = Tab(fay, f"{april}rates/")
    assert "In March 2031, 1 VND = 0.000037 EUR." in rates.reads
    warning = "Check the rate for VND. It is 0.00037, and in March 2031 it was 0.000037."
    assert warning in rates.press("Save rates", VND_EUR="0.00037", reason="A slip.").reads
    assert warning in Tab(fay, f"{april}issue/").reads


def test_the_list_says_what_each_statement_waits_for_in_a_fixed_number_of_queries(casino, staff_client):
    auditor = staff_client("Auditor")

    def read(**query):
        with CaptureQueriesContext(connection) as queries:
            return text_of(auditor.get(LIST, query)), len(queries)

    casino.set_rates(VND="0.000037")
    read()
    text, count = read()
    assert "April 2031 ← March May →" in text
    assert "=Casino draft 50,000 VND — A rate for VND" in text
    assert "=Casino draft 102.51 EUR 12.81 EUR ready to issue" in read(month="2031-03")[0]
    casino.issue()
    Operator.objects.create(name="Eastern", time_zone="Asia/Tokyo")
    sandbox = Operator.objects.create(name="Trial", sandbox=True)
    text, count_for_more = read()
    assert "Eastern draft No bets — A revenue share" in text
    assert "Trial draft" not in text
    assert count_for_more == count
    assert (
        "May 2031 draft No bets 0.00 EUR The month's end April 2031 draft 50,000 VND — A rate for VND "
        "March 2031 issued 102.51 EUR 12.81 EUR"
    ) in read(operator=casino.operator.pk)[0]
    assert "Write a month as" in read(month="March")[0]
    for number in (f"S203103-{sandbox.pk}", f"S203106-{casino.operator.pk}", "S203113-1", "7"):
        assert auditor.get(f"{LIST}{number}/change/").status_code == 404


def test_the_portal_shows_an_operator_its_own_statements_and_nothing_of_the_staff(casino, portal_client):
    casino.set_rates(VND="0.000037")
    casino.set_rates(APRIL, VND="37")
    march, april = casino.issue().number, casino.statement(APRIL).number
    other = Operator.objects.create(name="Eastern")
    own, stranger = portal_client(casino.operator), portal_client(other)
    base = LIST.replace("admin", "operator")

    listed = text_of(own.get(base, {"operator": other.pk}))
    issued, draft = (text_of(own.get(f"{base}{number}/change/")) for number in (march, april))
    assert "March 2031 issued 102.51 EUR 12.81 EUR" in listed
    assert "Amount due 12.81 EUR" in issued
    assert "This is a draft." in draft
    for private in ("Eastern", casino.studio.act().reason, "Check the rate", "Enter rates", "ready to issue"):
        assert private not in listed + issued + draft
    assert [stranger.get(f"{base}{number}/change/").status_code for number in (march, april)] == [404, 404]
