"""Each report against figures worked by hand. Manila is eight hours ahead of UTC."""

from datetime import UTC, date, datetime, timedelta
from importlib import import_module

import pytest
from django.apps import apps

from cutcard.backoffice.finance import reports
from cutcard.backoffice.kit import csv_export
from rounds.blackjack import report_rows
from rounds.models import BlackjackRound, SeatPayout
from settlement.disputes import choices, decisions, findings
from settlement.models import Currency, Dispute, Operator
from settlement.reports import REPORTS
from settlement.reports.sheet import Scope
from tests.support.blackjack import UNREAD, Camera, card, chips, clean, hand, message, overpaid, seat
from tests.support.pages import rows_of, said, text_of
from tests.support.studio import BANKER_SIX, PLAYER_NINE, TIE, Bettor, result_of

pytestmark = pytest.mark.both_databases

MONDAY, TUESDAY = "2026-03-02", "2026-03-03"


@pytest.fixture
def clock(clock, settings):
    settings.TIME_ZONE = "Asia/Manila"
    settings.SESSION_COOKIE_AGE = 10**8
    clock.now = datetime(2026, 3, 2, 15, 55, tzinfo=UTC)  # five to midnight on Monday
    return clock


@pytest.fixture
def fay(clock, staff_client):
    return staff_client("Finance", "fay")


@pytest.fixture
def report(fay):
    def read(name, first=MONDAY, last=None, **more):
        query = {"first": first, "last": last or first, "currency": "FUN", "format": "csv", **more}
        return [" | ".join(row) for row in rows_of(fay.get(f"/admin/reports/{name}/", query))[1:]]

    return read


@pytest.fixture
def monday(studio, alice):
    """Mei deals. Alice wins 9.50 on 10.00, and Rival's Carol loses 5.00 and, in yen, 700."""
    Currency.objects.create(code="JPY", decimals=0, multiplier=100)
    carol = Bettor(studio, "carol", operator="Rival")
    studio.send("dealer.change", {"dealer": {"id": "d7", "name": "Mei"}})
    studio.open()
    alice.bet(banker=1000)
    carol.bet(player=500)
    Bettor(studio, "yuki", currency="JPY").bet(player=700)
    studio.result(BANKER_SIX)


@pytest.fixture
def overturn(studio, staff):
    """On Tuesday in Manila, and still Monday in UTC, finance changes the current round."""

    def overturn(choice="accept", **more):
        studio.clock.advance(600)
        studio.correct(PLAYER_NINE)
        decisions.decide(
            studio.dispute,
            choice=choice,
            revision_id=studio.round.revisions.get(rev=2).pk,
            basis=choices.basis(studio.round),
            act=studio.act(staff("fay"), "The footage."),
            **more,
        )

    return overturn


def test_revenue_by_day_table_operator_and_dealer(monday, make_studio, alice, report):
    other = make_studio(table="B002")
    other.open()
    alice.bet(other.round, tie=2000)
    other.result(PLAYER_NINE)

    assert report("revenue") == [f"{MONDAY} | 3 | 35.00 | 19.50 | 15.50 | 0.00 | 0.442857 | FUN"]
    assert report("revenue", currency="JPY") == [f"{MONDAY} | 1 | 700 | 0 | 700 | 0 | 1.000000 | JPY"]
    assert report("revenue/tables") == [
        "B002 | 1 | 20.00 | 0.00 | 20.00 | 0.00 | 1.000000 | FUN",
        "B001 | 2 | 15.00 | 19.50 | -4.50 | 0.00 | -0.300000 | FUN",
    ]
    assert report("revenue/operators") == [
        "Casino | 2 | 30.00 | 19.50 | 10.50 | 0.00 | 0.350000 | FUN",
        "Rival | 1 | 5.00 | 0.00 | 5.00 | 0.00 | 1.000000 | FUN",
    ]
    assert [row.split(" | ")[0] for row in report("revenue/dealers")] == [
        "No dealer named, Studio 2",
        "Mei (d7), Studio 1",
    ]


@pytest.mark.parametrize(
    ("choice", "clawback", "revenue", "moved"),
    [
        ("accept", True, "0 | 0.00 | -9.50 | 9.50 | 9.50", "10.00 | 19.50 | 0.00 | 0.00"),
        ("accept", False, "0 | 0.00 | 10.00 | -10.00 | -10.00", "10.00 | 0.00 | 19.50 | 0.00"),
        ("void", True, "-2 | -15.00 | -19.50 | 4.50 | 4.50", "5.00 | 9.50 | 0.00 | 0.00"),
    ],
)
def test_a_correction_is_booked_on_its_own_day(monday, overturn, report, choice, clawback, revenue, moved):
    closed = {name: report(name, floor="1") for name in REPORTS}

    overturn(choice, clawback=clawback)

    assert {name: report(name, floor="1") for name in REPORTS} == closed
    assert report("revenue", TUESDAY) == [f"{TUESDAY} | {revenue} |  | FUN"]
    kind = "Void" if choice == "void" else "Correction"
    assert report("corrections", TUESDAY) == [
        f"{TUESDAY} 00:05:04 | B001-S1-1 | {kind} | fay | The footage. | {moved} | FUN | 0.00"
    ]


def test_an_operators_reports_have_its_own_rows_and_days_and_a_sandbox_is_in_no_other(
    studio, monday, overturn, report, fay
):
    """Rival's day is London's, where the round and its correction are both on Monday."""
    Operator.objects.filter(name="Rival").update(time_zone="Europe/London", sandbox=True)
    casino, rival = Operator.objects.order_by("name")
    idle = Operator.objects.create(name="Idle")
    overturn()

    assert report("revenue", operator=rival.pk) == [
        f"{MONDAY} | 1 | 5.00 | 10.00 | -5.00 | -10.00 | -1.000000 | FUN"
    ]
    assert report("balances", operator=rival.pk) == ["Rival | 1 | 1005.00 | 0.00 | 0 | 0.00 | FUN"]
    assert report("corrections", operator=rival.pk) == [
        f"{MONDAY} 16:05:04 | B001-S1-1 | Correction | fay | The footage. | "
        "10.00 | 0.00 | 0.00 | 0.00 | FUN | 0.00"
    ]
    assert [row.split(" | ")[1] for row in report("returns", operator=rival.pk)] == ["Player"]
    assert [row.split(" | ")[1] for row in report("wins", floor="1", operator=rival.pk)] == ["carol"]
    for name in REPORTS:
        both_days = {"first": MONDAY, "last": TUESDAY, "floor": "1"}
        assert report(name, **both_days) == report(name, **both_days, operator=casino.pk), name
        assert report(name, **both_days, operator=idle.pk) == [], name
    assert "Days are in Asia/Manila. Sandbox operators are left out." in text_of(
        fay.get("/admin/reports/revenue/")
    )
    chosen = text_of(fay.get("/admin/reports/revenue/", {"operator": rival.pk}))
    assert "Days are in Europe/London. Rival is a sandbox." in chosen
    assert "Gross gaming revenue -5.00 FUN" in chosen


def sheet(name, day):
    day = date.fromisoformat(day)
    return REPORTS[name].build(Scope(day, day, Currency.objects.get(pk="FUN"), limit=100))


@pytest.mark.parametrize(("choice", "clawback"), [("accept", True), ("accept", False), ("void", True)])
def test_the_reports_agree_about_a_day_with_corrections(
    studio, monday, alice, overturn, staff, choice, clawback
):
    """Tuesday has a correction of Monday's round, a held round that is paid late, and an ordinary round."""
    overturn(choice, clawback=clawback)
    studio.open()
    alice.bet(banker=4000, tie=300)
    studio.close()
    studio.wait(700)
    by_hand = {"choice": "enter", "result": result_of(BANKER_SIX), "basis": choices.basis(studio.round)}
    decisions.decide(studio.dispute, **by_hand, act=studio.act(staff("gus")))
    studio.open()
    alice.bet(player=700)
    studio.result(BANKER_SIX)

    revenue, returns, corrections = (sheet(name, TUESDAY) for name in ("revenue", "returns", "corrections"))

    assert returns.headline["Stakes"] == revenue.headline["Stakes"]
    assert returns.headline["Actual return"] == 1 - revenue.headline["Margin"]
    assert sum(row[3].whole for row in returns.rows) == revenue.headline["Stakes"].whole
    paid, taken_back, _, _, paid_late = (total.whole for total in corrections.totals[5:])
    assert taken_back - paid == revenue.totals[5].whole == corrections.headline["Change in revenue"].whole
    assert (corrections.rows[0][2], paid_late) == ("Late result", 78)


@pytest.mark.parametrize(
    ("zone", "day", "starts", "hours"),
    [
        ("Europe/Malta", "2026-03-29", "2026-03-28T23:00Z", 23),
        ("Europe/Malta", "2026-10-25", "2026-10-24T22:00Z", 25),
        ("America/Santiago", "2026-09-06", "2026-09-06T04:00Z", 23),  # it has no midnight
        ("America/Havana", "2026-11-01", "2026-11-01T04:00Z", 25),  # it has two
    ],
)
def test_a_business_day_across_a_clock_change(studio, alice, report, settings, zone, day, starts, hours):
    settings.TIME_ZONE = zone
    start = datetime.fromisoformat(starts)
    end, second = start + timedelta(hours=hours), timedelta(seconds=1)
    for settled_at, stake in [(start - second, 100), (start, 200), (end - second, 400), (end, 800)]:
        studio.clock.now = settled_at - 2 * second
        studio.open()
        Bettor(studio, f"loses-{stake}", funds=stake).bet(player=stake)
        studio.result(BANKER_SIX)
    before, after = ((date.fromisoformat(day) + timedelta(days=n)).isoformat() for n in (-1, 1))

    by_day = {row.split(" | ")[0]: row.split(" | ")[2] for row in report("revenue", before, after)}

    assert by_day == {before: "1.00", day: "6.00", after: "8.00"}
    assert report("revenue/tables", day) == ["B001 | 2 | 6.00 | 0.00 | 6.00 | 0.00 | 1.000000 | FUN"]
    assert report("balances", day) == ["Casino | 1 | 1000.00 | 8.00 | 0 | 0.00 | FUN"]


def test_a_cancelled_round_is_a_void_and_no_revenue(studio, alice, report):
    studio.open()
    alice.bet(banker=1000)
    studio.cancel()

    assert report("revenue") == []
    assert report("corrections") == [
        f"{MONDAY} 23:55:02 | B001-S1-1 | Void | The source | misdeal | "
        "0.00 | 0.00 | 0.00 | 10.00 | FUN | 0.00"
    ]


def test_a_cancel_that_waits_for_finance_is_no_void_yet(studio, monday, report):
    studio.cancel()

    assert report("corrections") == []


def test_balances_are_those_at_the_end_of_the_period(studio, monday, alice, bob, overturn, report):
    alice.withdraw(alice.balance)
    overturn()
    studio.open()
    bob.bet(tie=300)

    assert report("balances") == [
        "Casino | 1 | 1000.00 | 0.00 | 0 | 0.00 | FUN",
        "Rival | 1 | 995.00 | 0.00 | 0 | 0.00 | FUN",
    ]
    assert report("balances", TUESDAY) == [
        "Rival | 1 | 1005.00 | 0.00 | 0 | 0.00 | FUN",
        "Casino | 1 | 997.00 | 3.00 | 1 | 19.50 | FUN",
    ]
    assert report("balances/debts") == []
    assert report("balances/debts", TUESDAY) == ["alice | Casino | 19.50 | FUN"]


def test_large_wins_are_net_of_the_stake(studio, monday, alice, overturn, report):
    bet = alice.bets[0].pk
    overturn()

    assert report("wins") == report("wins", floor="9.51") == []
    assert report("wins", floor="9.50") == [
        f"{MONDAY} 23:55:02 | alice | B001-S1-1 | Banker | Win | {bet} | 10.00 | 9.50 | FUN"
    ]
    assert report("wins", TUESDAY, floor="15") == [
        f"{TUESDAY} 00:05:04 | alice | B001-S1-1 | Banker | Correction | {bet} | 10.00 | -19.50 | FUN"
    ]


def test_a_crowd_on_one_lucky_round_is_within_chance(studio, report):
    studio.open()
    for n in range(8):
        Bettor(studio, f"player-{n}").bet(tie=1000)
    studio.result(TIE)

    # A tie comes 9.5156% of the time and returns 9 for 1.
    assert report("returns") == [
        "Baccarat | Tie | 1 | 80.00 | 9.000000 | 0.856404 | 651.49 | Within chance | FUN"
    ]


def test_a_run_that_chance_cannot_explain_is_flagged(studio, alice, report):
    for _ in range(8):
        studio.open()
        alice.bet(tie=100, banker=100)
        studio.result(TIE)

    assert {row.split(" | ")[1]: row.split(" | ")[7] for row in report("returns")} == {
        "Tie": "Pays too much",
        "Banker": "Within chance",
    }


def test_the_theoretical_return_is_that_of_the_rounds_own_pay_table(make_studio, report):
    studio = make_studio(tie__pays="9")
    studio.open()
    Bettor(studio, "carol").bet(tie=1000)
    studio.result(BANKER_SIX)

    assert report("returns")[0].startswith("Baccarat | Tie | 1 | 10.00 | 0.000000 | 0.951560")


def test_mispays_by_table(clock, fay, report):
    camera = Camera(clock)
    camera.play(overpaid())
    for _ in range(3):
        camera.post(clean())
    table = f"BJ1.{camera.source.pk}"
    clock.advance(600)
    findings.rule(Dispute.objects.get().finding, "dismissed", act=camera.act(fay.user))

    assert report("mispays") == [
        f"{table} | EUR | 4 | 1 | 0.250000 | 25.00 | 0.00 | 0 | 0.00 | 0.00 | 1.000000"
    ]
    assert report("mispays", TUESDAY) == [f"{table} | EUR | 0 | 0 |  | 0.00 | 0.00 | 1 | 25.00 | 0.00 | "]
    page = text_of(fay.get("/admin/reports/mispays/", {"first": MONDAY, "last": TUESDAY}))
    assert "Mispays by day" in page
    assert f"2 Mar: 1 3 Mar 3 Mar: 0 Mispays by table {table} 1" in page


def test_the_share_checked_counts_amounts_of_the_periods_own_rounds(clock, report):
    camera = Camera(clock)
    lost, paid = seat(hand("KH 2D", bet=25)), seat(hand("KC QC", bet=5), paid=5)
    doubtful = seat(hand([card("KH"), card("QD", certainty=0.1)], bet=25), paid=25)
    round_ = camera.play(message(lost, paid, doubtful))
    camera.play(message(seat(hand("KH QD", bet=UNREAD), paid=UNREAD)))
    clock.advance(600)
    findings.fix_card(round_, address="seat/3/hand/0/card/1", label="QD", rev=1, act=camera.act())

    def shares(*days):
        return {line.rpartition("| ")[2] for line in report("mispays", *days)}

    assert (shares(), shares(TUESDAY), shares(MONDAY, TUESDAY)) == ({"0.333333"}, {""}, {"0.666667"})


def test_a_mispay_whose_unit_changes_is_counted_once_and_one_whose_seat_has_gone_is_reversed(clock, report):
    camera = Camera(clock)
    table = camera.play(clean()).table
    clock.advance(600)
    in_gold = seat(hand("KH QD", bet=chips(25, currency="GOLD")), paid=chips(50, currency="GOLD"))
    round_ = camera.play(message(in_gold))
    # As if the revision that is recorded had read seat 1 in euros, and a seat 2.
    [row] = round_.payouts.values("table_id", "round_id", "at", *report_rows.COLUMNS)
    gold = {"seat": 1, "currency": "GOLD", "exponent": 2}
    SeatPayout.objects.bulk_create(
        [
            SeatPayout(**row | {name: -row[name] for name in report_rows.COLUMNS}, **gold, restates=True),
            SeatPayout(**row, seat=1, currency="EUR", restates=True),
            SeatPayout(**row, seat=2, currency="EUR"),
        ]
    )
    for _ in range(2):
        report_rows.record(round_, now=clock())
    assert report("mispays", TUESDAY) == [
        f"{table.code} | EUR | 0 | 1 |  | 25.00 | 0.00 | 1 | 25.00 | 0.00 | 1.000000",
        f"{table.code} | GOLD | 1 | 1 | 1.000000 | 25.00 | 0.00 | 0 | 0.00 | 0.00 | 1.000000",
    ]


def test_the_migration_counts_the_payouts_of_stored_rounds(clock, monkeypatch, report):
    camera = Camera(clock)
    with monkeypatch.context() as as_released:
        as_released.setattr(report_rows, "COLUMNS", report_rows.COLUMNS[:4])
        unread = seat(hand("KS QS", bet=5), paid=UNREAD)
        camera.play(message(seat(hand("KH 2D", bet=25)), seat(hand("KC QC", bet=5), paid=5), unread))
    for _ in range(2):
        import_module("settlement.migrations.0015_past_payouts").count_payouts(apps, None)
    assert report("mispays")[0].endswith("EUR | 2 | 0 | 0.000000 | 0.00 | 0.00 | 0 | 0.00 | 0.00 | 0.500000")
    rows = SeatPayout.objects.count()
    report_rows.record(BlackjackRound.objects.get(), now=clock())
    assert SeatPayout.objects.count() == rows


def test_the_page_has_the_figures_and_a_chart(monday, fay):
    page = fay.get("/admin/reports/revenue/", {"first": "2026-03-01", "last": TUESDAY, "currency": "FUN"})

    assert "Gross gaming revenue -4.50 FUN" in text_of(page)
    assert "Total 2 15.00 FUN 19.50 FUN -4.50 FUN 0.00 FUN -30.00%" in text_of(page)
    assert "Revenue by day In FUN" in text_of(page)
    assert "1 Mar: 0 2 Mar 2 Mar: -4.50 3 Mar 3 Mar: 0" in text_of(page)


def test_an_empty_period_says_so(monday, fay):
    for name in REPORTS:
        page = fay.get(f"/admin/reports/{name}/", {"first": "2020-01-01", "last": "2020-01-31"})
        assert "Nothing in this period" in text_of(page)


@pytest.mark.parametrize(
    "bad",
    [
        {"first": TUESDAY, "last": MONDAY},
        {"first": "0001-01-01"},
        {"last": "9999-12-31"},
        {"first": "2026-02-30"},
        {"first": "02/03/2026"},
        {"currency": "XXX"},
        {"currency": "\0"},
        {"floor": "-1"},
        {"operator": "0"},
    ],
)
def test_a_bad_period_is_refused(fay, bad):
    page = fay.get("/admin/reports/wins/", bad)

    assert page.context["form"].errors
    assert "Nothing in this period" not in text_of(page)


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\uff1d1", "007", "1e5"])
def test_users_text_stays_text_in_a_spreadsheet(studio, report, name):
    Bettor(studio, "carol", operator=name)

    assert report("balances") == [f"'{name} | 1 | 1000.00 | 0.00 | 0 | 0.00 | FUN"]


def test_a_long_report_is_cut_on_the_page_and_never_in_the_file(monday, fay, monkeypatch):
    monkeypatch.setattr(reports, "ROWS_SHOWN", 1)
    monkeypatch.setattr(csv_export, "MAX_ROWS", 1)

    page = fay.get("/admin/reports/revenue/operators/", {"currency": "FUN", "format": "csv"})

    assert said(page) == ["A file holds 1 rows. Choose a shorter period."]
    assert "These are the first 1 rows." in text_of(page)
