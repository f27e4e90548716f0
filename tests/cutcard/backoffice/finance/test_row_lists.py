"""The filters, totals and files of the ledger and the list of bets. Manila is eight hours ahead of UTC."""

from datetime import UTC, datetime

import pytest

from cutcard.backoffice.finance import row_lists
from cutcard.backoffice.kit import csv_export
from cutcard.backoffice.kit.model_admin import url_of
from settlement.models import Currency, Entry, Operator
from tests.support.pages import rows_of, said, text_of
from tests.support.studio import BANKER_SIX, PLAYER_NINE, Bettor

pytestmark = pytest.mark.both_databases

LEDGER, BETS = "/admin/settlement/entry/", "/admin/settlement/bet/"
MONDAY, TUESDAY = "2026-03-02", "2026-03-03"


@pytest.fixture
def clock(clock, settings):
    settings.TIME_ZONE = "Asia/Manila"
    clock.now = datetime(2026, 3, 2, 15, 55, tzinfo=UTC)  # five to midnight on Monday
    return clock


def test_the_lists_filter_add_up_and_export(studio, make_studio, alice, staff_client, monkeypatch):
    Currency.objects.create(code="JPY", decimals=0, multiplier=100)
    carol = Bettor(studio, "=carol", operator="Rival", currency="JPY")
    Operator.objects.filter(name="Rival").update(time_zone="Europe/London")
    rival, fay = carol.player.operator_id, staff_client("Finance")
    studio.open()
    alice.bet(banker=1000)
    carol.bet(player=500)
    studio.result(BANKER_SIX)
    studio.clock.advance(600)
    other = make_studio(game="dragontiger", table="D001")
    other.open()
    alice.bet(other.round, dragon=300)
    carol.bet(other.round, tiger=700)

    def amounts(url, **query):
        """Return the rows' amounts, oldest first, having checked that the page and the file agree."""
        header, *rows = rows_of(fay.get(url, query | {"format": "csv"}))
        shown = fay.get(url, query).context["page"].rows
        assert [str(row.pk) for row in reversed(shown)] == [row[0] for row in rows]
        return " ".join(row[header.index("Amount" if url == LEDGER else "Stake")] for row in rows)

    assert amounts(LEDGER, cause="stake") == amounts(BETS, first=MONDAY, last=TUESDAY) == "10.00 500 3.00 700"
    assert amounts(LEDGER, cause="stake", first=MONDAY) == "10.00 500"
    assert amounts(LEDGER, cause="stake", first=MONDAY, operator=rival) == "500 700"
    assert amounts(LEDGER, cause="stake", first=MONDAY, operator="live") == "10.00 500 700"
    assert amounts(LEDGER, cause="revenue", currency="FUN") == "10.00 19.50"
    assert amounts(LEDGER, player=alice.player.pk, round=studio.round.pk) == "10.00 19.50"
    assert amounts(BETS, last=TUESDAY) == amounts(BETS, status="open") == "3.00 700"
    assert amounts(BETS, game="baccarat", status="lost") == "500"
    assert amounts(BETS, player=alice.player.pk, game="dragontiger") == "3.00"

    assert "4 rows 1,009.50 FUN 0.00 FUN -9.50 FUN 3 rows 99,500 JPY 0 JPY 500 JPY" in text_of(
        fay.get(LEDGER, {"first": MONDAY})
    )
    assert "2 rows 1,200 JPY 1,200 JPY 0 JPY" in text_of(fay.get(BETS, {"first": MONDAY, "operator": rival}))
    file = fay.get(BETS, {"first": MONDAY, "operator": rival, "format": "csv"})
    assert f"rival-bets-{MONDAY}-to-{MONDAY}.csv" in file["Content-Disposition"]
    assert rows_of(file)[1][1:] == [
        *(f"{MONDAY} 15:55:00", "Europe/London", "Rival", "'=carol", "baccarat", "B001", "B001-S1-1"),
        *("player", "500", "500", "0", "JPY", "lost", ""),
    ]

    for bad in ({"first": TUESDAY, "last": MONDAY}, {"operator": "0"}, {"cause": "luck"}):
        refused = fay.get(LEDGER, bad | {"format": "csv"})
        assert refused.context["form"].errors
        assert "alice" not in text_of(refused)

    monkeypatch.setattr(csv_export, "MAX_ROWS", 2)
    assert amounts(LEDGER, cause="deposit") == "1000.00 100000"
    assert said(fay.get(LEDGER, {"format": "csv"}, follow=True)) == [
        "A file holds 2 rows. Narrow the filters."
    ]

    # A search that stops short goes on where it stopped, and misses nothing.
    monkeypatch.setattr(row_lists, "MAX_SPAN", 3)
    query, found = "?cause=stake", []
    while query:
        shown = fay.get(LEDGER + query).context["page"]
        query, found = shown.older, [*found, shown.rows]
    assert len(found) == 3
    assert [row for rows in found for row in rows] == list(
        Entry.objects.filter(cause="stake").order_by("-pk")
    )


def test_the_portal_offers_only_the_operators_own_currencies(studio, alice, portal_client):
    Currency.objects.create(code="JPY", decimals=0, multiplier=100)
    rival = portal_client(Bettor(studio, "carol", operator="Rival", currency="JPY").player.operator)
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)

    for url in ("/operator/settlement/entry/", "/operator/reports/balances/"):
        page = rival.get(url, {"operator": alice.player.operator_id})
        assert "100,000 JPY" in text_of(page)
        assert "FUN" not in page.text
    newcomer = portal_client(Operator.objects.create(name="New"))
    assert "No players yet" in text_of(newcomer.get("/operator/reports/revenue/"))


def test_pages_follow_the_language_and_their_files_do_not(wallet, studio, alice, staff_client):
    fay = staff_client("Finance")
    studio.open()
    for bettor in (alice, wallet.player("sam")):
        bettor.bet(banker=1000)
    assert alice.refusal(tie=10**9) == "ABOVE_MAXIMUM"
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)

    def get(url, language="zh-CN", **query):
        return fay.get(url, query, headers={"Accept-Language": language})

    query = {"format": "csv", "first": MONDAY, "show": "all", "choice": "void"}
    lists = (LEDGER, BETS, "/admin/settlement/player/", "/admin/settlement/walletcall/")
    for url in (*lists, url_of(studio.dispute, "movements")):
        english, chinese = (get(url, language, **query) for language in ("en", "zh-CN"))
        assert len(rows_of(english)) > 2, url
        assert chinese.content == english.content, url
        assert chinese["Content-Disposition"] == english["Content-Disposition"], url

    assert "庄 10.00 FUN 19.50 FUN 赢" in text_of(get(BETS))
    assert "高于最高限红" in text_of(get("/admin/settlement/refusedbet/"))
    for word in ("牌局", "round"):
        assert get("/admin/find/", q=f"{word} {studio.round.pk}").url == url_of(studio.round)


@pytest.mark.both_databases
def test_a_busy_players_rows_are_paged_without_being_added_up(
    studio, alice, bob, clock, staff_client, monkeypatch
):
    for _ in range(3):
        studio.open()
        for bettor in (alice, bob):
            bettor.bet(banker=1000, tie=100)
        studio.result(BANKER_SIX)
        clock.advance(2 * 3600)
    monkeypatch.setattr(row_lists, "MOST_ADDED_UP", 5)
    monkeypatch.setattr(row_lists, "PAGE_SIZE", 2)
    monkeypatch.setitem(row_lists.newest_first.__kwdefaults__, "size", 2)
    fay, player = staff_client("Finance"), alice.player

    for url, rows in {
        "/admin/settlement/bet/": player.bets.all(),
        LEDGER: player.entries.exclude(balance_after=None),
    }.items():
        query, found = f"?player={player.pk}", []
        while query:
            shown = fay.get(url + query).context
            assert "totals" not in shown
            query, found = shown["page"].older, found + shown["page"].rows
        assert found == list(rows.order_by("-pk"))
