import pytest

from rounds.blackjack.findings import Finding
from rounds.blackjack.payout_check import Payout
from tests.support.blackjack import UNREAD, card, chips, hand, message, outcome_of, seat

WINS, PUSHES, LOSES = "KH QC", "KH 7C", "KH 6C"


@pytest.mark.parametrize(
    ("cards", "bet", "paid", "payout", "code"),
    [
        (WINS, 25, [20, 5], Payout(2500, 2500, "match"), None),
        (WINS, 25, 30, Payout(2500, 3000, "overpaid"), "overpaid"),
        (WINS, 25, 20, Payout(2500, 2000, "underpaid"), "underpaid"),
        (WINS, 25, None, Payout(2500, 0, "missing"), "payout_missing"),
        (PUSHES, 25, None, Payout(0, 0, "match"), None),
        (PUSHES, 25, 25, Payout(0, 2500, "overpaid"), "overpaid"),
        (LOSES, 25, None, Payout(0, 0, "match"), None),
        (LOSES, UNREAD, 25, Payout(0, 2500, "overpaid"), "overpaid"),
        (LOSES, 25, UNREAD, Payout(0, None, "unexpected"), "payout_unexpected"),
        (WINS, UNREAD, UNREAD, Payout(None, None, "match"), None),
        (WINS, UNREAD, None, Payout(None, None, "missing"), "payout_missing"),
        (LOSES, UNREAD, UNREAD, Payout(None, None, "unexpected"), "payout_unexpected"),
        (LOSES, UNREAD, None, Payout(None, None, "match"), None),
        (WINS, 25, UNREAD, Payout(2500, None, "unknown"), None),
        (WINS, UNREAD, 25, Payout(None, 2500, "unknown"), None),
        ("AH KC", 10, 10, Payout(1500, 1000, "underpaid"), "underpaid"),
    ],
)
def test_verdicts(cards, bet, paid, payout, code):
    outcome = outcome_of(message(seat(hand(cards, bet=bet), paid=paid)))
    assert outcome.seats[0].payout == payout
    assert [finding.code for finding in outcome.findings] == ([code] if code else [])


def test_a_wrong_amount_is_told_in_money():
    outcome = outcome_of(message(seat(), seat(hand("AH KC", bet=25), paid=50)))
    assert outcome.findings == [Finding("overpaid", "Seat 2 was paid 50.00 EUR and was owed 37.50 EUR.", 2)]


def test_a_seats_losses_are_not_set_against_its_winnings():
    player = seat(hand("8H KC", bet=25, back=10), hand("8S 7C", bet=25), side_bets={"21+3": 5}, paid=35)
    assert outcome_of(message(player)).seats[0].payout == Payout(3500, 3500, "match")


CANNOT_TELL = {
    "doubtful card": message(seat(hand([card("KH", certainty=0.1), card("QC")], bet=25), paid=50)),
    "doubtful dealer": message(
        seat(hand(WINS, bet=25), paid=50), dealer=[card("KS", certainty=0.1), card("7D")]
    ),
    "doubtful stake": message(seat(hand(WINS, bet=chips(25, certainty=0.1)), paid=50)),
    "doubtful payout": message(seat(hand(WINS, bet=25), paid=chips(50, certainty=0.1))),
    "mixed currencies": message(seat(hand(WINS, bet=25), paid=chips(50, currency="USD"))),
    "undetermined hand": message(seat(hand("KH", bet=25), paid=50)),
    "undetermined side bet": message(seat(hand(WINS, bet=25), side_bets={"lucky": 5}, paid=50)),
    "no chip stacks at all": message(seat(hand(WINS))),
    "blackjack paid on the spot": message(seat(hand("AH KC", bet=25))),
    "even money paid on the spot": message(
        seat(hand("AH KC", bet=25, settled_early="EVEN_MONEY")), dealer="AS"
    ),
    "insurance": message(seat(hand(WINS, bet=25), paid=25), dealer="AS KD"),
    "doubled with one stack": message(seat(hand("6H 5C KD", bet=25, doubled=True), paid=50)),
}


@pytest.mark.parametrize("case", CANNOT_TELL)
def test_a_reading_that_cannot_carry_a_verdict_accuses_nobody(case):
    outcome = outcome_of(CANNOT_TELL[case])
    assert outcome.seats[0].payout.verdict == "unknown"
    assert {finding.code for finding in outcome.findings} <= {"doubtful_card", "undetermined_hand"}


def test_there_is_no_insurance_under_a_ten():
    outcome = outcome_of(message(seat(hand(WINS, bet=25), paid=25), dealer="KD AS"))
    assert outcome.seats[0].payout.verdict == "overpaid"


def test_one_seats_doubtful_card_does_not_excuse_another_seat():
    doubtful = seat(hand([card("KH", certainty=0.1), card("QC")], bet=25))
    outcome = outcome_of(message(doubtful, seat(hand(WINS, bet=25), paid=50)))
    assert [each.payout.verdict for each in outcome.seats] == ["unknown", "overpaid"]


@pytest.mark.parametrize(
    ("diagnostic", "third_hand", "verdict"),
    [
        ("PLAYER_CARD_MISSING", hand(LOSES, bet=25), "unknown"),
        ("PLAYER_CARD_MISSING", hand("KH", bet=25), "overpaid"),
        ("SURRENDER", hand(LOSES, bet=25), "unknown"),
        ("SURRENDER", hand(LOSES, bet=25, surrendered=True), "overpaid"),
        ("UNEXPECTED_CARD", hand(LOSES, bet=25), "overpaid"),
    ],
)
def test_no_dealer_is_accused_while_some_hand_is_known_to_be_misread(diagnostic, third_hand, verdict):
    seats = [seat(hand(WINS, bet=25), paid=25), seat(hand(LOSES, bet=25), paid=25), seat(third_hand)]
    outcome = outcome_of(message(*seats, diagnostics=[{"type": diagnostic}]))
    assert [each.payout.verdict for each in outcome.seats[:2]] == ["match", verdict]


@pytest.mark.parametrize(
    ("paid", "verdict"), [(55, "match"), (25, "unknown"), (20, "underpaid"), (30, "underpaid")]
)
def test_a_blackjack_may_have_been_paid_before_its_side_bet(paid, verdict):
    flush = seat(hand("AH KH", bet=20), side_bets={"21+3": 5}, paid=paid)
    assert outcome_of(message(flush, dealer="7H KD")).seats[0].payout.verdict == verdict
