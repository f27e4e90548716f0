"""The day's close against figures worked by hand. Manila is eight hours ahead of UTC, and London is on it."""

import html
import re
from datetime import UTC, date, datetime, timedelta
from uuid import uuid4

import pytest
from django.db.models import F

from settlement import adjustments, books, day_close, ledger
from settlement.disputes import choices, decisions
from settlement.models import Currency, Entry, Operator, Tally, Wallet
from tests.support.pages import rows_of, text_of
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE, Bettor

pytestmark = pytest.mark.both_databases

MONDAY, TUESDAY = date(2026, 3, 2), date(2026, 3, 3)


@pytest.fixture
def clock(clock, settings):
    settings.TIME_ZONE = "Asia/Manila"
    settings.SESSION_COOKIE_AGE = 10**8
    clock.now = datetime(2026, 3, 2, 15, 59, tzinfo=UTC)  # a minute to midnight on Monday
    return clock


def close_of(day, clock):
    return day_close.read(day, Operator.objects.order_by("name"), now=clock())


def test_a_day_with_everything_in_it(studio, make_studio, alice, clock, staff, staff_client):
    Currency.objects.create(code="JPY", decimals=0, multiplier=100)
    carol, tester = Bettor(studio, "carol", operator="Rival"), Bettor(studio, "tester", operator="Trial")
    yuki = Bettor(studio, "yuki", currency="JPY")
    Operator.objects.filter(name="Rival").update(time_zone="Europe/London")
    Operator.objects.filter(name="Trial").update(sandbox=True)
    niuniu = make_studio(game="niuniu", table="N001")

    def decide(choice, **more):
        studio.correct(PLAYER_NINE)
        revision_id, basis = studio.round.revisions.get(rev=2).pk, choices.basis(studio.round)
        act = studio.act(staff("fay"))
        decisions.decide(studio.dispute, choice=choice, revision_id=revision_id, basis=basis, act=act, **more)

    # On Monday Alice wins 9.50, and leaves a bet open that holds three times its 1.00.
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    niuniu.open()
    alice.bet(niuniu.round, p1_double=100)
    # On Tuesday that bet wins 1.90, and Monday's round is voided.
    clock.advance(60)
    niuniu.result(NIUNIU)
    decide("void")
    # She wins 19.00, and keeps it as goodwill when her bet on the player is corrected to pay 4.00.
    studio.open()
    for bettor in (carol, tester, yuki):
        bettor.bet(tie=500)
    alice.bet(banker=2000, player=200)
    studio.result(BANKER_SIX)
    decide("accept", clawback=False)
    studio.open()
    alice.bet(tie=300)
    studio.cancel()
    studio.open()
    alice.bet(tie=700)
    alice.withdraw(5000)
    adjustments.adjust(alice.player, amount=-25, key=uuid4(), act=studio.act(staff("fay")))
    # Monday's last deposit gets the highest id.
    ledger.transfer(alice.player, amount=1, key="slow", now=datetime(2026, 3, 2, 15, 59, 59, tzinfo=UTC))

    fay = staff_client("Finance")
    assert "Day's close still open agrees" in text_of(fay.get("/admin/close/"))
    board = text_of(fay.get("/admin/"))
    assert re.findall(r"Today until 00:00, in (\w+) (.*?) Revenue report", board) == [
        ("FUN", "Rival 5.00 Casino -9.40 Total -4.40 FUN"),
        ("JPY", "Casino 500 Total 500 JPY"),
    ]
    assert (
        "Revenue by"
        not in text_of(staff_client("Table admin").get("/admin/")) + fay.get("/admin/board/").text
    )

    file = rows_of(fay.get("/admin/close/", {"day": TUESDAY, "format": "csv"}))
    assert dict(zip(*file[:2], strict=True)) == {
        **{"Day": "2026-03-03", "Time zone": "Asia/Manila", "Operator": "Casino", "Sandbox": "no"},
        **{"Currency": "FUN", "Opening balance": "1006.51", "Deposits": "0.00", "Withdrawals": "50.00"},
        **{"Stakes": "32.00", "Returns": "46.90", "Corrections": "-9.50", "Adjustments": "-0.25"},
        **{"Closing balance": "961.66", "Open bets at the start": "3.00", "Open bets at the end": "7.00"},
        **{"Revenue": "-9.40", "Refunded": "3.00", "Held beyond the stake": "2.00"},
        **{"Voided after settlement": "10.00", "Summary stakes": "13.00", "Summary returns": "22.40"},
        **{"Summary revenue": "-9.40", "Wallets' balance": "961.66", "Wallets' in play": "7.00"},
        **{"Summary bets": "2", "Closed": "no", "Agrees": "yes"},
    }
    assert alice.balance == 96166

    # Wednesday's play changes neither day.
    clock.advance(timedelta(days=1, minutes=5).total_seconds())
    studio.result(BANKER_SIX)
    monday, tuesday = close_of(MONDAY, clock), close_of(TUESDAY, clock)
    later = rows_of(fay.get("/admin/close/", {"day": TUESDAY, "format": "csv"}))
    assert [row[:-2] for row in later] == [row[:-2] for row in file]
    assert (monday.is_closed, tuesday.is_closed, monday.agrees, tuesday.agrees) == (True, False, True, True)
    assert [line.is_closed for line in tuesday.lines] == [True, False, True, True]  # London's has hours to go
    for before, after in zip(monday.lines, tuesday.lines, strict=True):
        assert before.figures.closing == after.figures.opening
        assert before.figures.open_at_end == after.figures.open_at_start
    for operator, currency, period, _, figures in monday.lines + tuesday.lines:
        summary = [each for each in books.control_totals(operator, period) if each.currency == currency.pk]
        assert sum(each.bets for each in summary) == figures.summary_bets
        assert sum(each.staked for each in summary) == sum(step.stakes for step in figures.bridge)
        assert sum(each.returned for each in summary) == sum(step.returns for step in figures.bridge)

    # Rival's 5.00 is Monday's in London and Tuesday's in Manila. The sandbox's is in no total.
    page = fay.get("/admin/close/", {"day": TUESDAY, "currency": "FUN"})
    assert "Total 2,001.51 0.00 50.00 32.00 46.90 -9.50 -0.25 1,956.66 Trial Sandbox" in text_of(page)
    assert "the Revenue report of all operators has -4.40 FUN" in text_of(page)
    [casino, _, total, _] = page.context["sections"][0]["rows"]
    for text, url in {cell for row in (casino, total) for cell in row.money + row.play if cell[1]}:
        assert html.escape(url) in page.text
        if text != "0.00":
            assert re.search(rf" -?{text.lstrip('-')} FUN", text_of(fay.get(url))), url
    assert "Gross gaming revenue -4.40 FUN" in text_of(fay.get(total.revenue_report))


@pytest.mark.cooks_the_books
def test_each_check_can_fail(studio, alice, bob, clock, staff_client):
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)

    def differences():
        [line] = close_of(MONDAY, clock).lines
        return {check.subject: check.difference for check in line.figures.differences}

    def add_copy(row, **changes):
        vars(row).update(changes, id=None)
        row.save()

    assert differences() == {}
    add_copy(Entry.objects.get(cause="payout"), amount=7)  # a payout that reached no wallet
    assert differences() == {"Closing balance": 7, "Revenue": -7}
    Wallet.objects.filter(player=bob.player).update(balance=F("balance") + 100, in_play=20)
    assert differences() == {"Closing balance": -93, "Open bets": -20, "Revenue": -7}
    add_copy(Tally.objects.get(), staked=3, revenue=-7)
    assert differences() == {"Closing balance": -93, "Open bets": -20, "Settled stakes": -3}

    fay = staff_client("Finance")
    page = text_of(fay.get("/admin/close/"))
    assert "Day's close still open differs" in page
    assert "This page has 2,009.57 FUN and the wallets have 2,010.50 FUN, a difference of -0.93 FUN." in page
    assert rows_of(fay.get("/admin/close/", {"format": "csv"}))[1][-1] == "no"
    assert not close_of(TUESDAY, clock).agrees  # on which nothing moved
