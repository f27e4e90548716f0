"""No page of finance's asks the database more often as the data grows."""

import uuid

from django.db import connection
from django.test.utils import CaptureQueriesContext

from settlement import adjustments
from settlement.disputes import cases, notes
from settlement.reports import REPORTS
from tests.support.studio import BANKER_SIX, PLAYER_NINE, Bettor

LISTS = ("dispute", "player", "bet", "refusedbet", "entry", "adjustment", "operator", "currency")


def play(studio, alice, staff, crowd):
    """Some of everything, and then the pages that show it."""
    others = [Bettor(studio, f"{crowd}-{n}", operator=f"Casino {crowd}-{n}") for n in range(crowd)]
    for trust in ["trusted", "manual"] * crowd:
        studio.set_source(trust=trust)
        studio.open()
        for bettor in [alice, *others]:
            bettor.bet(key=f"slip {studio.number}", banker=100, player=200)
            bettor.refusal(banker=1)
        studio.result(PLAYER_NINE)
        if others[0].balance > 50_000:
            others[0].withdraw(others[0].balance - 300)
        studio.correct(BANKER_SIX)
        cases.contest(alice.player, studio.round, message="I won.", now=studio.clock())
        for bettor in others:
            act = studio.act(staff(f"clerk-{bettor.player.pk}"))
            for amount in (100, 200_000):
                adjustments.adjust(alice.player, amount=amount, key=uuid.uuid4(), act=act)
            adjustments.adjust(bettor.player, amount=300, key=uuid.uuid4(), act=act)
            if studio.dispute:
                notes.add_note(studio.dispute, "Looking.", act=act)
                notes.assign(studio.dispute, act.by, act=act)
    player = f"/admin/settlement/player/{alice.player.pk}/change/"
    return {
        **{name: f"/admin/settlement/{name}/" for name in LISTS},
        **{name: f"/admin/reports/{name}/?floor=0.01" for name in REPORTS},
        **{tab: f"{player}?tab={tab}" for tab in ("statement", "bets", "refusals", "adjustments")},
        "case": f"/admin/settlement/dispute/{studio.dispute.pk}/change/",
        "one bet": f"/admin/settlement/bet/{alice.bets[-1].pk}/change/",
        "search": f"/admin/find/?q=slip {studio.number}",
    }


def test_query_counts_do_not_grow(studio, alice, staff, staff_client):
    fay = staff_client("Finance")

    def queries(url):
        with CaptureQueriesContext(connection) as asked:
            assert fay.get(url).status_code == 200
        return len(asked)

    few = {name: queries(url) for name, url in play(studio, alice, staff, crowd=1).items()}
    many = {name: queries(url) for name, url in play(studio, alice, staff, crowd=3).items()}

    assert {name: (few[name], count) for name, count in many.items() if count > few[name]} == {}
    assert max(many.values()) <= 45
