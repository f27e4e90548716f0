from functools import partial
from typing import get_args

import msgspec
import pytest

from rounds.blackjack.cards import BadFix
from rounds.blackjack.decoding import decode
from rounds.blackjack.findings import Code, Finding, goes_to_finance
from rounds.blackjack.outcome import BackBet, Outcome, calculate_outcome
from rounds.games.blackjack import BlackjackRules
from tests.support import blackjack
from tests.support.blackjack import UNREAD, card, chips, encode, hand, message, seat

outcome_of = partial(blackjack.outcome_of, chip_detection="none")


def codes(outcome):
    return [(finding.code, finding.seat) for finding in outcome.findings]


def hands(document, **rules):
    return [(each.outcome, each.units, each.net) for each in outcome_of(document, **rules).seats[0].hands]


def test_the_published_shape():
    sent = message(seat(hand("AH KD", bet=25), paid=chips(25, 10, 2.5)))
    published = msgspec.to_builtins(outcome_of(sent))
    assert published == {
        "id": sent["id"],
        "table": "BJ1",
        "rev": 1,
        "status": "clean",
        "dealer": {"cards": ["KS", "7D"], "total": 17, "soft": False, "blackjack": False, "bust": False},
        "seats": [
            {
                "seat": 1,
                "hands": [
                    {
                        "cards": ["AH", "KD"],
                        "total": 21,
                        "soft": True,
                        "outcome": "blackjack",
                        "units": "1.5",
                        "stake": 2500,
                        "net": 3750,
                        "currency": "EUR",
                        "back_bet": None,
                    }
                ],
                "side_bets": [],
                "payout": {"expected": 3750, "seen": 3750, "verdict": "match"},
            }
        ],
        "findings": [],
    }
    assert msgspec.convert(published, Outcome) == outcome_of(sent)


def test_seats_count_from_one_and_inactive_ones_are_left_out():
    outcome = outcome_of(message(seat(initial_bets=[chips(5)]), seat(hand("KH 7C")), seat()))
    assert [each.seat for each in outcome.seats] == [2]


def test_a_canceled_round_has_no_outcome():
    with pytest.raises(ValueError, match="sensor noise"):
        outcome_of(message(phase="ROUND_CANCELED"))


def test_a_push_neither_takes_nor_pays():
    assert hands(message(seat(hand("KH 7C", bet=25)))) == [("push", "0", 0)]


def test_split_hands_are_settled_each_on_its_own():
    split = seat(
        hand("8H 3C KD", bet=[10, 10], doubled=True), hand("8S 7C KH", bet=10), hand("8D 9C", bet=10)
    )
    assert hands(message(split)) == [("win", "2", 2000), ("bust", "-1", -1000), ("push", "0", 0)]


def test_the_stake_never_comes_from_initial_bets_or_cash():
    bill = {"label": {"currency": "EUR", "denomination": 50}}
    assert hands(message(seat(hand("KH QC"), initial_bets=[chips(100)]), cash=[bill])) == [("win", "1", None)]


def test_a_doubled_hand_with_one_chip_stack_has_units_and_no_amount():
    assert hands(message(seat(hand("6H 5C KD", bet=20, doubled=True)))) == [("win", "2", None)]


@pytest.mark.parametrize(
    ("currency", "stake", "net"), [("JPY", 25, 37), (" eur", 2500, 3750), ("KWD", 25000, 37500)]
)
def test_amounts_are_in_minor_units_rounded_down(currency, stake, net):
    [won] = outcome_of(message(seat(hand("AH KD", bet=chips(25, currency=currency))))).seats[0].hands
    assert (won.stake, won.net, won.currency) == (stake, net, currency.strip().upper())


def test_the_half_that_a_surrender_returns_is_rounded_down():
    folded = hand("KH 6D", bet=chips(25, currency="JPY"), settled_early="SURRENDERED")
    assert hands(message(seat(folded))) == [("surrender", "-0.5", -13)]


@pytest.mark.parametrize("bet", [[5, UNREAD], [5, chips(5, currency="USD")]])
def test_chips_that_cannot_be_summed_have_no_amount(bet):
    assert hands(message(seat(hand("KH QD", bet=bet)))) == [("win", "1", None)]


def test_a_back_bet_follows_its_hand_at_its_own_stake():
    doubled = hand("6H 5C KD", bet=[25, 25], back=10, doubled=True)
    outcome = outcome_of(message(seat(doubled, paid=60), seat(hand("AH KH", bet=25, back=10), paid=52.5)))
    assert [each.hands[0].back_bet for each in outcome.seats] == [
        BackBet(1000, 1000, "EUR"),
        BackBet(1000, 1500, "EUR"),
    ]
    assert outcome.status == "clean"


@pytest.mark.parametrize("bet", [[25, 25], [25, 10], [10, 15, 25]])
def test_a_dealer_blackjack_takes_one_first_bet_from_a_seat_that_split_and_doubled(bet):
    sent = message(
        seat(hand("8H 3C 9D", bet=bet, back=10, doubled=True), hand("8S KC", bet=25)), dealer="KS AD"
    )
    assert hands(sent, dealer_blackjack_takes="original") == [("lose", "-1", -2500), ("push", "0", 0)]
    assert outcome_of(sent, dealer_blackjack_takes="original").seats[0].hands[0].back_bet.net == -1000
    assert hands(sent) == [("lose", "-2", -100 * sum(bet)), ("lose", "-1", -2500)]


def test_cards_count_in_the_order_they_were_seen():
    dealer = [card("KS", start=90), card("QD", start=10), card("6D", start=50)]
    outcome = outcome_of(message(seat(hand("KH 2C")), dealer=dealer))
    assert (outcome.dealer.cards, outcome.dealer.bust, outcome.status) == (["QD", "6D", "KS"], True, "clean")


def test_side_bets_are_on_the_first_two_cards_and_win_even_when_the_hand_busts():
    sent = message(
        seat(hand("7H 7H KD", bet=10), side_bets={"perfect_pairs": 5, "21+3": 5}, paid=275), dealer="7S"
    )
    outcome = outcome_of(sent)
    assert [
        (bet.name, bet.outcome, bet.combination, bet.units, bet.net) for bet in outcome.seats[0].side_bets
    ] == [
        ("perfect_pairs", "win", "perfect_pair", "25", 12500),
        ("21+3", "win", "trips", "30", 15000),
    ]
    assert outcome.status == "clean"


def test_after_a_split_side_bets_are_on_the_two_hands_seen_earliest():
    split = [
        hand([card("KD", start=40), card("8H", start=1)]),
        hand([card("8S", start=30), card("9D", start=50)]),
        hand([card("8D", start=5), card("QD", start=60)]),
    ]
    [bet] = outcome_of(message(seat(*split, side_bets={"perfect_pairs": 5}))).seats[0].side_bets
    assert bet.combination == "coloured_pair"


def test_side_bets_that_we_do_not_know_are_listed_as_unchecked():
    player = seat(hand("KH 7C", bet=10), side_bets={"lucky_ladies": 5, "21+3": None})
    outcome = outcome_of(message(player, layout_side_bets={"bust_it": [chips(5)], "unused": []}))
    listed = outcome.seats[0].side_bets + outcome.layout_side_bets
    assert [(bet.name, bet.outcome, bet.stake, bet.net) for bet in listed] == [
        ("lucky_ladies", "undetermined", 500, None),
        ("bust_it", "undetermined", 500, None),
    ]
    assert codes(outcome) == [("payout_unchecked", 1), ("payout_unchecked", None)]


def test_after_a_card_too_many_the_dealers_hand_counts_as_it_stood():
    outcome = outcome_of(message(seat(hand("KH 8C")), dealer="KS 7D 4C"))
    assert (outcome.dealer.total, outcome.seats[0].hands[0].outcome) == (17, "win")
    assert outcome.findings == [
        Finding("dealer_drew_too_many", "The dealer should have stopped on 17, and drew 4C.")
    ]


@pytest.mark.parametrize("dealer", ["KS 6D", "KS", None])
def test_a_dealer_who_stops_short_leaves_only_the_live_hands_undetermined(dealer):
    outcome = outcome_of(message(seat(hand("KH QC")), seat(hand("KH 6C 9D")), dealer=dealer))
    assert [each.hands[0].outcome for each in outcome.seats] == ["undetermined", "bust"]
    assert codes(outcome) == [("dealer_stopped_short", None), ("undetermined_hand", 1)]


@pytest.mark.parametrize("dealer", ["5S", "5S 6D", "5S 6D KC"])
def test_with_no_live_hand_the_dealer_may_stop_or_play_on(dealer):
    seats = seat(hand("KH 6C 9D")), seat(hand("KH 6C", settled_early="SURRENDERED")), seat(hand("AH KC"))
    assert outcome_of(message(*seats, dealer=dealer)).status == "clean"


def test_a_missing_card_is_a_finding():
    assert codes(outcome_of(message(seat(hand("KH"))))) == [("undetermined_hand", 1)]


def test_even_money_needs_a_blackjack_against_an_ace():
    taken = seat(hand("AH KC", settled_early="EVEN_MONEY"))
    assert codes(outcome_of(message(taken, dealer="AS"))) == []
    assert codes(outcome_of(message(taken, dealer="9S"))) == [("even_money_not_offered", 1)]


@pytest.mark.parametrize(
    ("player", "dealer", "words"),
    [
        (seat(hand("KH 6D 6C 2S")), "KS 7D", "KH 6D 6C 2S was dealt a card after it had bust"),
        (seat(hand("5H 4D 2C 3S", doubled=True)), "KS 7D", "more than one card after a double"),
        (seat(hand("5H 6D 2S", bet=[10, 11], doubled=True)), "KS 7D", "11.00 EUR, on a stake of 10.00"),
        (seat(hand("KH 6D KS", settled_early="SURRENDERED")), "KS 7D", "surrendered after taking a card"),
        (seat(hand("8H 2D"), hand("9S 3D")), "KS 7D", "split 8H 9S"),
        (seat(hand("8H 2D", bet=10), side_bets={"insurance": 5}), "KS 7D", "showed no ace"),
        (seat(hand("8H 2D", bet=10), side_bets={"insurance": 6}), "AS 7D", "more than half"),
    ],
)
def test_illegal_play_is_a_finding(player, dealer, words):
    [finding] = outcome_of(message(player, dealer=dealer)).findings
    assert (finding.code, finding.seat, words in finding.message) == ("illegal_play", 1, True)


def test_play_at_the_edge_of_the_rules_is_no_finding():
    seats = [
        seat(hand("AH 5D KC 9S", bet=10)),
        seat(hand("5H 6D 2S", bet=[10, 10], doubled=True)),
        seat(hand("5H 6D 2S", bet=[10, 5], doubled=True), side_bets={"insurance": 5}),
        seat(hand("KH 2D", bet=10), hand("10S 3D", bet=10)),
    ]
    assert outcome_of(message(*seats, dealer="AS 7D")).findings == []


def test_each_type_of_diagnostic_is_one_finding():
    sent = [{"type": "UNEXPECTED_CARD", "frames": 3}, {"type": "NEW_THING"}, {"type": "UNEXPECTED_CARD"}]
    assert [finding.message for finding in outcome_of(message(diagnostics=sent)).findings] == [
        "The vision system reported UNEXPECTED_CARD 2 times.",
        "The vision system reported NEW_THING.",
    ]


def test_an_old_recording_reads_like_a_new_one():
    cards = [card("KH", evidence=0.01), card("6C", evidence=12)]
    old = message(seat(hand(cards, surrendered=True)), diagnostics=[{"type": "SURRENDER"}])
    assert (hands(old), outcome_of(old).status) == ([("surrender", "-0.5", None)], "clean")


def test_a_legacy_surrender_that_names_no_hand_needs_review():
    assert codes(outcome_of(message(seat(hand("KH 6C")), diagnostics=[{"type": "SURRENDER"}]))) == [
        ("diagnostic", None)
    ]


def test_each_card_is_compared_with_the_threshold_on_its_own():
    sent = message(seat(hand([card("KH", certainty=0.5), card("7C", certainty=0.5)])))
    assert codes(outcome_of(sent)) == []
    assert codes(outcome_of(sent, min_certainty=0.6)) == [("doubtful_card", 1)] * 2


def test_a_fix_replaces_the_card_makes_it_certain_and_leaves_the_message_alone():
    misread = [card("6C", start=9, certainty=0.2), card("KH", start=1)]
    raw = encode(message(seat(), seat(hand(misread, bet=25), paid=25)))
    sent, fixes = decode(raw), {"seat/2/hand/0/card/0": "tc", "dealer/1": "8D"}
    outcome = calculate_outcome(sent, table="BJ1", rules=BlackjackRules(), rev=2, fixes=fixes)
    assert (outcome.rev, outcome.status, outcome.dealer.total) == (2, "clean", 18)
    assert outcome.seats[0].hands[0].cards == ["KH", "10C"]
    assert sent == decode(raw)


@pytest.mark.parametrize("fixes", [{"dealer/2": "KS"}, {"seat/0/hand/0/card/0": "KS"}, {"dealer/0": "1S"}])
def test_a_fix_must_name_a_card_of_the_round_and_a_real_label(fixes):
    with pytest.raises(BadFix):
        outcome_of(message(seat(hand("KH 7C"))), fixes=fixes)


def test_trust_decides_which_findings_go_to_finance():
    def disputed(trust):
        return {code for code in get_args(Code) if goes_to_finance(code, trust)}

    assert disputed("manual") == set(get_args(Code))
    assert disputed("guarded") == {
        "overpaid",
        "underpaid",
        "payout_missing",
        "payout_unexpected",
        "undetermined_hand",
        "illegal_play",
    }
    assert disputed("trusted") == {"overpaid", "underpaid"}
