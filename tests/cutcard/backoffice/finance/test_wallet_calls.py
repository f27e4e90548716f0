"""What finance, account managers and an operator's people see of a seamless wallet."""

import csv
import io
import re
from datetime import UTC, datetime

import pytest

from cutcard.backoffice.kit.model_admin import url_of
from settlement.models import Adjustment, Operator, WalletCall
from settlement.wallets import watch
from tables.models import Incident, StaffAction, Submission
from tests.support.pages import text_of
from tests.support.studio import BANKER_SIX, PLAYER_NINE, Bettor
from tests.support.tabs import Tab
from tests.support.wallet import answer

CALLS = "/admin/settlement/walletcall/"
NO = answer(402, {"code": "INSUFFICIENT_FUNDS"})


@pytest.fixture
def fay(clock, staff_client):
    return staff_client("Finance", "fay")


def csv_of(client, url, **query):
    text = client.get(url, query | {"format": "csv"}).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_finance_finds_a_stuck_credit_sends_it_again_and_closes_it_with_a_second_person(
    wallet, studio, fay, staff_client, portal_client
):
    studio.open()
    wallet.player("sam").bet(banker=60_000)
    studio.result(BANKER_SIX)
    wallet.faults["credit"] = answer(500, b"=1+1 <b>down</b>")
    wallet.deliver()
    credit, gus = WalletCall.objects.get(name="credit"), staff_client("Finance", "gus")
    assert "No call needs attention" in text_of(fay.get(CALLS))

    studio.clock.advance(600)
    wallet.deliver()
    watch.watch(studio.clock())
    incident = staff_client("Auditor").get(url_of(Incident.objects.get()))
    assert f'href="{CALLS}?operator={wallet.operator.pk}"' in incident.text
    listed = fay.get(CALLS)
    assert re.search(r"Wallet calls\s*</span>\s*<span[^>]*>\s*1\s*<", listed.text)
    assert f"sam Seamless {studio.round} +1,170.00 FUN 2 Unanswered" in text_of(listed)
    [row] = csv_of(fay, CALLS)
    assert (row["Amount"], row["Last status"], row["Last answer"]) == ("1170.00", "500", "'=1+1 <b>down</b>")
    assert fay.get("/admin/find/", {"q": f" {credit.key} "}).url == url_of(credit)

    send_all = Tab(fay, f"{CALLS}send-all/?operator={wallet.operator.pk}")
    assert send_all.press("Send again", reason="It is back.").says == ["Sending 1 call to Seamless again."]
    wallet.deliver()
    Tab(fay, url_of(credit, "send")).press("Send again", reason="Once more.")
    wallet.deliver()
    assert len(wallet.calls("credit")) == 4

    form = Tab(fay, url_of(credit, "close"))
    assert "The wallet may have applied this call" in form.reads
    form.press("Send for approval", reason="Paid by wire.")
    assert "This call is on hold until" in text_of(gus.get(url_of(credit, "send"), follow=True))
    old_tab = Tab(gus, url_of(credit))
    old_tab.press("Reject", reason="No receipt.")
    assert "gus rejected your closing of a wallet call : No receipt." in text_of(fay.get(CALLS))
    Tab(fay, url_of(credit, "close")).press("Send for approval", reason="Receipt 7.")
    assert "rejected your" not in text_of(fay.get(CALLS))

    theirs = text_of(portal_client(wallet.operator).get(url_of(credit).replace("admin", "operator")))
    assert "It is not sent while the provider decides" in theirs
    assert "=1+1 <b>down</b>" in theirs
    assert not re.search("fay|gus|by wire|No receipt|Receipt 7|Once more|Send again", theirs)

    stale = old_tab.press("Approve", key="another", reason="Fine.")
    assert (stale.says, "not saved Fine." in stale.reads) == (["This closing is already rejected."], True)
    assert "Settled outside Cutcard" in stale.press("Approve", reason="Seen it.").reads
    assert [row["State"] for row in csv_of(fay, CALLS, show="all")] == ["done", "closed"]


@pytest.mark.both_databases
def test_each_filter_finds_its_calls_and_only_those(wallet, studio, fay):
    sam, kim = wallet.player("sam"), wallet.player("kim")
    studio.open()
    first = studio.round
    sam.bet(banker=100)
    assert kim.refusal(banker=100_001) == "INSUFFICIENT_FUNDS"
    studio.result(BANKER_SIX)
    studio.open()
    kim.bet(banker=300)

    def found(**query):
        return [row["Amount"] for row in csv_of(fay, CALLS, **{"show": "all"} | query)]

    assert found(round=first.pk) == found(key=first.key) == ["1.00", "1000.01", "1.95"]
    assert found(player=kim.player.pk) == found(external_id="kim") == ["1000.01", "3.00"]
    assert found(show="open") == found(name="credit") == found(state="unanswered") == ["1.95"]
    assert found(state="refused") == found(call=wallet.calls("debit")[1]["id"]) == ["1000.01"]
    assert found(key="none") == found(external_id="none") == found(first="2001-01-01") == []


@pytest.mark.both_databases
def test_no_page_invents_a_balance_and_the_reports_follow_the_open_calls(wallet, studio, staff_client, clock):
    clock.now = datetime(2031, 3, 10, 22, tzinfo=UTC)
    fay, alice = staff_client("Finance"), Bettor(studio, "alice")
    sam, _ = wallet.player("sam"), wallet.player("never")
    studio.open()
    for bettor in (sam, alice):
        bettor.bet(banker=1000)
    studio.result(BANKER_SIX)
    wallet.deliver()
    studio.correct(PLAYER_NINE)

    accept = f"accept-{studio.round.revisions.get(rev=2).pk}"
    dispute = Tab(fay, url_of(studio.dispute))
    assert "sam Seamless -19.50 FUN — Not known" in dispute.reads
    assert "from 1 seamless wallet. Cutcard cannot see the balances" in dispute.reads
    previewed = csv_of(fay, url_of(studio.dispute, "movements"), choice=accept)
    assert {row["Player"]: row["Balance after"] for row in previewed} == {"sam": "", "alice": "990.00"}

    dispute.press("Decide", choice=accept, reason="The footage.")
    wallet.faults["adjust"] = NO
    [unsent] = csv_of(fay, "/admin/reports/balances/", operator=wallet.operator.pk)
    assert (unsent["To take back"], unsent["Refused debts"]) == ("19.50", "0.00")
    wallet.deliver()
    player = Tab(fay, url_of(sam.player, "adjust")).press("Adjust", sign=1, amount="5", reason="Sorry.")
    assert player.says == [f"{Adjustment.objects.get()} is posted, and on its way to the operator."]
    assert "Balance 1,009.50 FUN as the operator's wallet reported it" in player.reads
    assert "2 open with a debt of 19.50 FUN" in player.reads
    assert ("To the operator's wallet" in player.reads, "Withdrawal" in player.reads) == (True, False)
    assert url_of(WalletCall.objects.latest("pk")) in fay.get(url_of(Adjustment.objects.get())).text

    def balances(**query):
        return {row["Player"]: row["Balance"] for row in csv_of(fay, "/admin/settlement/player/", **query)}

    assert balances(operator=wallet.operator.pk) == {"sam": "1009.50", "never": ""}
    assert (set(balances(standing="funded")), set(balances(standing="debt"))) == ({"sam", "alice"}, {"sam"})
    [close] = csv_of(fay, "/admin/close/", operator=wallet.operator.pk)
    assert [close[name] for name in ("Deposits", "Withdrawals", "Closing balance", "Agrees")] == [
        *("29.50", "24.50", "0.00", "yes")
    ]

    def on_its_way(day):
        rows = csv_of(fay, "/admin/reports/balances/", first=day, last=day)
        return [list(row.values())[-5:] for row in rows if row["Operator"] == "Seamless"]

    assert on_its_way("2031-03-10") == [["FUN", "5.00", "0.00", "0.00", "19.50"]]
    clock.advance(3600)
    del wallet.faults["adjust"]
    wallet.deliver()
    assert on_its_way("2031-03-10") == [["FUN", "0.00", "0.00", "0.00", "19.50"]]
    clock.advance(3600 + 1)
    Tab(fay, url_of(WalletCall.objects.get(ended_at=None), "send")).press("Send again", reason="Paid in.")
    wallet.deliver()
    assert on_its_way("2031-03-10") == [["FUN", "0.00", "0.00", "0.00", "19.50"]]
    too_late = fay.get(url_of(WalletCall.objects.latest("pk"), "close"), follow=True)
    assert "Do not settle it by hand as well." in text_of(too_late)
    assert on_its_way("2031-03-09") == on_its_way("2031-03-11") == []


def test_a_wallet_is_set_on_its_own_page_and_its_secret_is_shown_once(studio, alice, staff_client):
    ann, url = staff_client("Account manager"), "https://wallet.example/cutcard"
    refused = Tab(ann, url_of(alice.player.operator, "wallet")).press("Save", wallet_url=url, reason="Go.")
    assert "cannot change while money is outstanding. Players with a balance: 1." in refused.reads
    assert refused.value("wallet_url") == url

    operator = Operator.objects.create(name="New")
    shown = Tab(ann, url_of(operator, "wallet")).press(
        "Save", wallet_url=url, wallet_timeout="1.5", reason="Go."
    )
    rotation, old_tab = (Tab(ann, url_of(operator, "rotate_secret")) for _ in range(2))
    rotated = rotation.press("Rotate", hours=2, reason="Leaked.")
    assert "Nothing was done" in old_tab.press("Rotate", reason="Again.").reads
    Tab(ann, url_of(operator, "settings")).press("Save", time_zone="Asia/Manila", reason="Moved.")

    operator.refresh_from_db()
    assert (operator.wallet_url, operator.wallet_timeout_ms, operator.time_zone) == (url, 1500, "Asia/Manila")
    secrets = [re.findall(r"whsec_\S+", tab.reads) for tab in (shown, rotated)]
    assert secrets == [[operator.old_wallet_secret], [operator.wallet_secret]]
    kept = [*StaffAction.objects.values(), *Submission.objects.values(), ann.get(url_of(operator)).text]
    assert "whsec_" not in str(kept)
