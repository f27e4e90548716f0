import pytest

from settlement import settle
from settlement.disputes import choices, decisions, previews
from tests.support.studio import BANKER_SIX, PLAYER_NINE, TIE, Bettor

pytestmark = pytest.mark.both_databases


@pytest.mark.parametrize("goodwill_before", [False, True])
def test_the_outlook_without_clawback_is_what_settlement_would_do(studio, alice, bob, staff, goodwill_before):
    studio.open()
    alice.bet(banker=1000)
    bob.bet(player=500)
    Bettor(studio, "carol").bet(banker=700, player=300, tie=100)
    studio.result(BANKER_SIX)
    alice.withdraw(alice.balance)
    studio.correct(PLAYER_NINE)
    if goodwill_before:
        decisions.decide(
            studio.dispute,
            choice="accept",
            revision_id=studio.round.revisions.get(rev=2).pk,
            clawback=False,
            basis=choices.basis(studio.round),
            act=studio.act(staff("fay")),
        )
    studio.correct(TIE)

    for option in choices.options(studio.round, studio.clock()):
        derived = previews.for_choice(studio.round, option, players=10).without_clawback()
        players = settle.preview_players(studio.round, option.effect, clawback=False, limit=10)
        assert derived.preview == settle.preview(studio.round, option.effect, clawback=False)
        assert set(derived.players) == set(players)
