from decimal import Decimal

import pytest

from cutcard.backoffice.kit.model_admin import url_of
from settlement import operator_settings
from settlement.models import Currency, LimitSet, Operator, Player
from tables.models import Table
from tests.support.tabs import Tab

STALE = "Nothing was done, because this has changed"


@pytest.fixture
def operator(alice):
    return alice.player.operator


@pytest.fixture
def tab(staff_client, operator):
    ama = staff_client("Account manager", "ama")

    def open_(view, query=""):
        url = url_of(operator, view) + query
        return Tab(ama, url, ama.get(url, follow=True))

    return open_


@pytest.fixture
def meanwhile(operator, studio):
    return lambda changes: operator_settings.configure(operator, changes, act=studio.act())


def test_settings_are_judged_kept_from_a_stale_tab_and_shown(tab, meanwhile):
    form = tab("settings").press("Save", credit_limit="1,000", revenue_share="101", reason="Signed.")
    assert list(form.page.context["form"].errors) == ["credit_limit", "revenue_share"]
    form = form.press("Save", credit_limit="900", revenue_share="12.5%", time_zone="Asia/Manila")
    assert list(form.page.context["form"].errors) == ["billing_currency"]

    meanwhile({"sandbox": True, "origins": "https://a.example"})
    form = form.press("Save", billing_currency="FUN")
    assert STALE in form.reads
    shown = form.press("Save").reads

    stored = Operator.objects.values_list("sandbox", "origins", "revenue_share").get()
    assert stored == (True, ["https://a.example"], Decimal("12.5"))
    assert "Credit in use 1,000.00 of 900.00 base units, so deposits are refused" in shown
    assert "Revenue share 12.5% billed in FUN Time zone UTC+0800 Asia/Manila" in shown
    assert "credit_limit: none → 900" in shown


@pytest.mark.both_databases
def test_an_old_tab_cannot_lift_a_later_suspension(tab, meanwhile, clock):
    assert "(ama): Unpaid." in tab("suspend").press("Suspend", reason="Unpaid.").reads
    old = tab("reactivate")
    meanwhile({"status": "active"})
    clock.advance(60)
    tab("suspend").press("Suspend", reason="Fraud.")

    old = old.press("Reactivate", reason="Paid.")
    assert STALE in old.reads
    assert Operator.objects.get().status == "suspended"
    assert "Reactivate operator ama" in old.press("Reactivate").reads
    assert Operator.objects.get().status == "active"


def test_two_peoples_ticks_are_both_kept(tab, meanwhile, studio):
    vip, other = (
        Table.objects.create(code=code, game="baccarat", terms=studio.table.terms, private=code == "VIP1")
        for code in ("VIP1", "B9")
    )
    meanwhile({"tables": "all,B9"})
    old = tab("tables")
    assert "VIP1 Baccarat unbound private" in old.reads
    meanwhile({"tables": studio.table.code})

    old = old.press("Save", {f"table_{vip.pk}": "on"}, reason="For its high rollers.")
    assert f"Table {other}: was on , is now off" in old.reads
    assert f"Only 2 tables: VIP1 private {studio.table}" in old.press("Save").reads
    assert Operator.objects.values_list("all_tables", "tables").get() == (False, [studio.table.code, "VIP1"])


def test_a_limit_set_is_added_warned_of_made_default_and_deleted(tab, meanwhile, studio):
    euro = Currency.objects.create(code="EUR")
    meanwhile({f"limit_set.FUN.low.{name}": "1" for name in ("min", "max", "default")})
    foreign = LimitSet.objects.create(
        operator=Operator.objects.create(name="Rival"), currency=euro, name="theirs", min=1, max=2
    )
    assert "has no such limit set" in tab("edit_limit_set", f"?set={foreign.pk}").reads

    form = tab("add_limit_set").press(
        "Add limit set", currency="FUN", name="LOW", min="x", max="1", reason="-"
    )
    assert list(form.page.context["form"].errors) == ["min", "name"]
    shown = form.press("Add limit set", name="tiny", min="0.10", max="0.99", chips="0.5 0.1").reads
    assert "tiny (FUN) 0.10 FUN to 0.99 FUN · chips of 0.1, 0.5" in shown
    assert shown.count(f"no spot to bet on at {studio.table},") == 1

    tiny = LimitSet.objects.get(name="tiny")
    old = tab("edit_limit_set", f"?set={tiny.pk}")
    tab("default_limit_set", f"?set={tiny.pk}").press("Make default", reason="Asked.")
    assert "no spot" not in old.press("Save", max="1", reason="Too low.").press("Save").reads
    assert LimitSet.objects.values_list("name", "max").get(is_default=True) == ("tiny", 100)

    delete = tab("delete_limit_set", f"?set={tiny.pk}")
    Player.objects.update(limit_set=tiny)
    delete = delete.press("Delete", reason="Unused.")
    assert "1 player has the limit set tiny (FUN)" in delete.reads
    Player.objects.update(limit_set=None)
    assert "FUN has no default" in delete.press("Delete").reads
    assert "already sent" in delete.press("Delete").reads
