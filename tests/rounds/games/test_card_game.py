"""Rules that hold in every game, over honestly dealt shoes."""

from itertools import islice
from random import Random

import msgspec
import pytest

from common.parsing import BadShape
from rounds.games import GAMES
from rounds.games.base import Dealt, Rules, Verdict
from rounds.games.cards import DECK

RULES = Rules()
pytestmark = pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)


def deals(game, count=60):
    return list(islice(game.deal_shoe(Random(7), RULES), count))


def judge(game, raw, *, complete, **more):
    return game.judge(game.read(raw, complete=complete), complete=complete, rules=RULES, **more)


def summary(deal):
    return {name: value for name, value in msgspec.to_builtins(deal.result).items() if name != "cards"}


def test_an_honest_deal_is_consistent_and_settles_every_spot(game):
    for deal in deals(game):
        raw = msgspec.to_builtins(deal.result)
        assert judge(game, raw, complete=True, dealt=deal.cards) == Verdict(deal.result)
        assert game.has_all_cards(deal.result)
        for spot, returned in game.returns(deal.result, RULES).items():
            assert 0 <= returned <= game.hold_multiple(spot, RULES) + game.top_odds(spot, RULES)


def test_part_of_the_truth_is_consistent_and_pays_the_same_or_refunds(game):
    rng = Random(1)
    for deal in deals(game):
        some = dict(rng.sample(deal.cards, rng.randint(0, len(deal.cards))))
        dealt = deal.cards[: rng.randint(0, len(deal.cards))]
        verdict = judge(game, summary(deal) | {"cards": some}, complete=False, dealt=dealt)
        assert verdict.problem is None
        stored = msgspec.convert(msgspec.to_builtins(verdict.outcome), game.result_type)
        assert stored == verdict.outcome
        assert game.cards(stored) == some | dict(dealt)
        truth = game.returns(deal.result, RULES)
        assert all(returned in (None, truth[spot]) for spot, returned in game.returns(stored, RULES).items())


@pytest.mark.parametrize("correction", [False, True])
def test_card_events_complete_an_incomplete_result(game, correction):
    for deal in deals(game, 10):
        verdict = judge(game, summary(deal), complete=False, dealt=deal.cards, correction=correction)
        assert verdict == Verdict(deal.result)


@pytest.mark.parametrize("complete", [True, False])
def test_only_a_correction_may_contradict_a_card_event(game, complete):
    deal = deals(game, 1)[0]
    pos, card = deal.cards[-1]
    misread = next(other for other in DECK if other not in dict(deal.cards).values())
    dealt = [*deal.cards[:-1], Dealt(pos, misread)]
    raw = msgspec.to_builtins(deal.result)

    first = judge(game, raw, complete=complete, dealt=dealt)
    assert first.outcome is None
    assert pos in first.problem
    assert card not in first.problem
    assert misread not in first.problem
    assert judge(game, raw, complete=complete, dealt=dealt, correction=True) == Verdict(deal.result)


def test_a_summary_against_the_card_events_is_never_settled_by_them(game):
    seen, *others = deals(game)
    other = next(each for each in others if game.describe(each.result)[:6] != game.describe(seen.result)[:6])

    first = judge(game, summary(other), complete=False, dealt=seen.cards)
    assert first.outcome is None
    assert first.problem.startswith("going by the card events, ")

    corrected = judge(game, summary(other), complete=False, dealt=seen.cards, correction=True)
    assert corrected.problem is None
    assert not game.has_all_cards(corrected.outcome)


def test_a_wrong_summary_over_a_whole_deal_gives_what_the_cards_say(game):
    deal, *others = deals(game)
    other = next(each for each in others if summary(each) != summary(deal))
    verdict = judge(game, msgspec.to_builtins(deal.result) | summary(other), complete=True, dealt=deal.cards)
    assert verdict.outcome == deal.result
    assert verdict.problem


def test_unknown_fields_and_positions_are_ignored(game):
    deal = deals(game, 1)[0]
    raw = summary(deal) | {"cards": dict(deal.cards) | {"X9": 7}, "camera": [1]}
    assert game.read(raw, complete=True) == deal.result


def test_a_complete_result_needs_its_cards_and_null_is_absent(game):
    deal = deals(game, 1)[0]
    pos = deal.cards[1].pos
    for cards, path in [(None, "cards"), (dict(deal.cards) | {pos: None}, f"cards.{pos}")]:
        with pytest.raises(BadShape) as error:
            game.read(summary(deal) | {"cards": cards}, complete=True)
        assert error.value.path == path
        assert not game.has_all_cards(game.read(summary(deal) | {"cards": cards}, complete=False))


def test_a_shoe_never_deals_more_of_a_card_than_it_holds(game):
    shoe = list(game.deal_shoe(Random(3), RULES))
    from_one_shuffle = shoe if game.decks > 1 else shoe[:1]
    cards = [card for deal in from_one_shuffle for _, card in deal.cards]
    assert max(map(cards.count, DECK)) <= game.decks
    assert 50 < len(shoe) <= 200
