"""What finance files, saves and types is the same in any language."""
# ruff: noqa: RUF001

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from cutcard.backoffice.kit.model_admin import url_of
from settlement.models import LimitSet, MonthlyStatement, Operator
from settlement.reports import REPORTS
from tables.models import StaffAction
from tests.support.billing import Billed
from tests.support.blackjack import Camera, overpaid
from tests.support.pages import rows_of, text_of
from tests.support.studio import PLAYER_NINE
from tests.support.tabs import Tab


@pytest.fixture
def casino(make_studio, clock):
    """Its March has ended, and had a correction, a void and a mispay."""
    casino = Billed(make_studio, clock)
    casino.lose(EUR=1001, VND=2_500_000)
    casino.lose(EUR=500)
    casino.studio.correct(PLAYER_NINE)
    casino.studio.open()
    casino.studio.cancel()
    Camera(clock).play(overpaid())
    clock.now = datetime(2031, 4, 2, tzinfo=UTC)
    return casino


@pytest.fixture
def mei(casino, staff_client):
    client = staff_client("superuser")
    client.defaults["HTTP_ACCEPT_LANGUAGE"] = "zh-CN"
    return client


def test_files_the_log_and_an_issued_statement_have_no_language(casino, mei):
    draft = casino.statement()
    rates = Tab(mei, url_of(draft, "rates")).press("保存汇率", VND_EUR="０，００００３７", reason="银行")
    assert "不要加逗号" in rates.reads
    rates.press("保存汇率", VND_EUR="０。００００３７")
    as_drafted_in_english = casino.statement().content
    issued = Tab(mei, url_of(draft, "issue")).press("出具", reason="已核对")

    assert issued.says == ["已出具 Casino，2031年3月的月结单。"]
    assert MonthlyStatement.objects.get().content == as_drafted_in_english
    logged = StaffAction.objects.values_list("target", "after").latest("pk")
    assert logged == ("Casino, March 2031", {"amount due": "12.19 EUR"})

    query = {"first": "2031-03-01", "last": "2031-03-31", "day": "2031-03-01", "currency": "EUR", "floor": 1}
    assert "2031年3月1日 2 15.01 EUR" in text_of(mei.get("/admin/reports/revenue/", query))
    assert "作废 来源 发牌错误" in text_of(mei.get("/admin/reports/corrections/", query))
    query["format"] = "csv"
    for url in (url_of(draft), "/admin/close/", *(f"/admin/reports/{name}/" for name in REPORTS)):
        chinese, english = mei.get(url, query), mei.get(url, query, HTTP_ACCEPT_LANGUAGE="en")
        assert len(rows_of(english)) > 1 or url.endswith("debts/"), url
        assert chinese.content == english.content
        assert chinese["Content-Disposition"] == english["Content-Disposition"]


def test_a_chinese_keyboard_types_the_same_amounts(staff_client):
    operator, mei = Operator.objects.create(name="Casino"), staff_client("Account manager")
    mei.defaults["HTTP_ACCEPT_LANGUAGE"] = "zh-CN"

    form = Tab(mei, url_of(operator, "settings"))
    form = form.press("保存", credit_limit="１，０００", revenue_share="10²", reason="合同")
    assert "无法判断“1,000”中的逗号" in form.reads
    assert "而不是“10²”" in form.reads
    form.press("保存", credit_limit="１，０００．５０", revenue_share="１２。５％", billing_currency="FUN")
    stored = Operator.objects.values_list("credit_limit", "revenue_share").get()
    assert stored == (Decimal("1000.5"), Decimal("12.5"))

    typed = {"name": "贵宾", "min": "０。５", "max": "１００", "chips": "１、５， １０， ２５"}
    Tab(mei, url_of(operator, "add_limit_set")).press("添加限红组", typed, currency="FUN", reason="合同")
    assert LimitSet.objects.values_list("min", "max", "chips").get() == (50, 10_000, [100, 500, 1000, 2500])
