"""Cards that we know we missed are no inconsistency. Cards that we received still count."""

import pytest

from rounds.feed import inbox
from rounds.games import niuniu
from tests.support.studio import BANKER_SIX, NIUNIU, Bettor, cards_of, result_of

CARDS = cards_of(NIUNIU, "niuniu")
ORDER = niuniu.deal_order(CARDS["F"])


@pytest.fixture
def studio(make_studio):
    return make_studio(game="niuniu", trust="guarded")


@pytest.fixture
def closed(studio, alice):
    studio.open()
    alice.bet(p1_equal=100)
    studio.close()


def deal(studio, positions, **misread):
    cards = CARDS | {pos.replace("_", "-"): card for pos, card in misread.items()}
    data = [{"pos": pos, "card": cards[pos], "faceDown": pos != "F"} for pos in positions]
    studio.post(*(studio.event("card", each) for each in data))


def snapshot(studio):
    studio.snapshot("closed", lost=3)


def restart(studio):
    inbox.restart(studio.source_table.pk, act=studio.act())
    studio.seq = 0


def unreadable_card(studio):
    studio.card("B-1", "??")


@pytest.mark.parametrize("gap", [snapshot, restart, unreadable_card])
@pytest.mark.parametrize(
    ("before", "after"),
    [([], ORDER[3:]), (ORDER[:5], ORDER[8:]), (ORDER[:5], ORDER)],
    ids=["the first cards", "three in the middle", "all sent again"],
)
def test_a_correct_result_settles(studio, alice, closed, gap, before, after):
    deal(studio, before)
    gap(studio)
    deal(studio, after)
    studio.reveal("P1")
    studio.result(NIUNIU)
    assert (studio.round.status, alice.net, studio.notices) == ("settled", 95, [])


def test_a_summary_settles_though_nobody_knows_the_first_card(studio, alice, closed):
    snapshot(studio)
    deal(studio, ORDER[3:])
    studio.result({"winners": result_of(NIUNIU, "niuniu")["winners"]}, complete=False)
    assert alice.net == 95


@pytest.mark.parametrize(
    ("before", "after", "misread"),
    [
        (ORDER[:5], ORDER[8:], {"B_5": "AS"}),
        (ORDER[1:5], ORDER[8:], {}),
        (ORDER[:5], ORDER[8:12] + ORDER[13:], {}),
        (ORDER[:5], [ORDER[8], ORDER[8]], {}),
        ([], niuniu.deal_order("AS")[1:], {}),
    ],
    ids=[
        "another card",
        "a hole before",
        "a hole after",
        "a card twice",
        "an order that is not the result's",
    ],
)
def test_what_the_gap_does_not_explain_is_held(studio, closed, before, after, misread):
    deal(studio, before)
    snapshot(studio)
    deal(studio, after, **misread)
    studio.result(NIUNIU)
    assert (studio.round.status, studio.dispute.code) == ("held", "RESULT_INCONSISTENT")


def test_a_card_that_changes_across_the_gap_is_held(studio, closed):
    deal(studio, ORDER[:5], B_1="AS")
    snapshot(studio)
    deal(studio, ORDER)
    studio.result(NIUNIU)
    assert studio.round.status == "held"


def test_a_gap_while_betting_goes_on_excuses_no_card(studio):
    studio.open()
    studio.snapshot("betting", lost=3)
    deal(studio, ORDER[3:])
    studio.result(NIUNIU)
    assert studio.round.status == "held"


@pytest.mark.parametrize("named", [True, False])
def test_a_round_that_we_join_halfway_fills_in_the_roads(studio, named):
    studio.number = 7
    studio.snapshot("closed" if named else "idle", lost=9)
    deal(studio, ORDER[8:])
    studio.result(NIUNIU)
    assert (studio.round.status, studio.incidents) == ("settled", [])


@pytest.mark.parametrize(
    ("game", "cards", "spot", "last", "misread"),
    [("baccarat", BANKER_SIX, "banker", "P3", "9S"), ("dragontiger", "KH 9S", "dragon", "T", "8S")],
)
@pytest.mark.parametrize("status", ["settled", "held"])
def test_the_other_games_go_by_the_cards_that_came(make_studio, game, cards, spot, last, misread, status):
    studio = make_studio(game=game, trust="guarded")
    studio.open()
    Bettor(studio, "alice").bet(**{spot: 100})
    studio.close()
    snapshot(studio)
    studio.card(last, misread if status == "held" else cards_of(cards, game)[last])
    studio.result(cards)
    assert studio.round.status == status
