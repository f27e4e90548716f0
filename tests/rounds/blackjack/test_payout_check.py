from datetime import UTC, datetime
from functools import partial
from random import Random

import msgspec
import pytest

from cutcard.simulator.blackjack_table import BlackjackTable
from rounds.blackjack.decoding import decode
from rounds.blackjack.findings import WRONG_PAYOUTS, Finding
from rounds.blackjack.message import ChipStack
from rounds.blackjack.outcome import calculate_outcome
from rounds.blackjack.payout_check import Payout
from rounds.games.blackjack import BlackjackRules
from tests.support.blackjack import (
    UNREAD,
    card,
    chip_stacks,
    chips,
    hand,
    message,
    outcome_of,
    overpaid,
    seat,
)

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
        (WINS, UNREAD, UNREAD, Payout(None, None, "unknown"), "payout_unchecked"),
        (WINS, UNREAD, None, Payout(None, None, "missing"), "payout_missing"),
        (LOSES, UNREAD, UNREAD, Payout(None, None, "unexpected"), "payout_unexpected"),
        (LOSES, UNREAD, None, Payout(None, None, "match"), None),
        (WINS, 25, UNREAD, Payout(2500, None, "unknown"), "payout_unchecked"),
        (WINS, UNREAD, 25, Payout(None, 2500, "unknown", least=0), "payout_unchecked"),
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


DOUBTFUL = [card("KH", certainty=0.1), card("QC")]
#: For each unknown part: a seat's bets, the dealer's cards, the reason given, and the least and most owed.
UNKNOWN_PARTS = {
    "doubtful card": (seat(hand(DOUBTFUL, bet=20)), "KS 7D", "doubtful", 0, 40),
    "doubtful dealer": (seat(hand(WINS, bet=20)), DOUBTFUL, "doubtful", 0, 40),
    "doubtful stake": (seat(hand(WINS, bet=[20, chips(5, certainty=0.1)])), "KS 7D", "doubtful", 20, None),
    "unread stake": (seat(hand(WINS, bet=[20, UNREAD])), "KS 7D", "not read", 20, None),
    "undetermined hand": (seat(hand("KH", bet=20)), "KS 7D", "undetermined", 0, 40),
    "unknown side bet": (seat(hand(WINS, bet=20), side_bets={"lucky": 5}), "KS 7D", "lucky", 20, None),
    "insurance": (seat(hand(WINS, bet=20)), "AS KD", "insurance", 0, 20),
    "insured double": (seat(hand("6H 5C KD", bet=[20, 20], doubled=True)), "AS KD", "insurance", 0, 20),
    "double in one stack": (seat(hand("6H 5C KD", bet=20, doubled=True)), "KS 7D", "one stack", 20, 40),
    "no hand": (seat(), "KS 7D", "no hand", 0, None),
}


@pytest.mark.parametrize("case", UNKNOWN_PARTS)
def test_an_unknown_part_bounds_the_payout(case):
    player, dealer, reason, least, most = UNKNOWN_PARTS[case]

    def check(paid):
        outcome = outcome_of(message(player | {"payout_stacks": chip_stacks(paid)}, dealer=dealer))
        return outcome.seats[0].payout, outcome.findings[-1]

    for paid in (least or 1, most or 10_000):
        payout, finding = check(paid)
        assert (payout.verdict, finding.code) == ("unknown", "payout_unchecked")
        assert reason in finding.message
    if most:
        payout, finding = check(most + 1)
        assert (finding.code, payout.excess) == ("overpaid", 100)
    if least:
        assert [(finding.code, payout.excess) for payout, finding in map(check, [least - 1, None])] == [
            ("underpaid", -100),
            ("payout_missing", -100 * least),
        ]


@pytest.mark.parametrize(
    ("player", "dealer", "reason"),
    [
        (seat(hand(WINS, bet=25), paid=chips(50, certainty=0.1)), "KS 7D", "a stack of chips is doubtful"),
        (seat(hand(WINS, bet=25), paid=chips(50, currency="USD")), "KS 7D", "several currencies"),
        (seat(hand("AH KC", bet=25)), "KS 7D", "paid at once"),
        (seat(hand("AH KC", bet=25, settled_early="EVEN_MONEY")), "AS", "paid at once"),
    ],
)
def test_a_payout_that_was_not_surely_seen_is_unchecked_and_accuses_nobody(player, dealer, reason):
    [finding] = outcome_of(message(player, dealer=dealer)).findings
    assert (finding.code, reason in finding.message) == ("payout_unchecked", True)


def test_the_part_of_a_payout_that_was_read_can_be_too_much_already():
    [finding] = outcome_of(message(seat(hand(WINS, bet=25), paid=[50, UNREAD]))).findings
    assert finding.message == "Seat 1 was paid at least 50.00 EUR and was owed 25.00 EUR."


@pytest.mark.parametrize(
    ("stack", "setting", "verdict"), [(None, "none", "unknown"), (UNREAD, "stacks", "match")]
)
def test_a_camera_that_reads_less_is_one_finding_until_its_table_says_so(stack, setting, verdict):
    sent = message(*[seat(hand(WINS, bet=stack), paid=stack)] * 2)
    assert [(each.code, each.seat) for each in outcome_of(sent).findings] == [("payout_unchecked", None)]
    outcome = outcome_of(sent, chip_detection=setting)
    assert (outcome.status, outcome.seats[0].payout.verdict) == ("clean", verdict)
    assert outcome_of(overpaid(), chip_detection=setting).findings[0].code == "overpaid"


@pytest.mark.parametrize(
    ("dealer", "paid", "verdict"),
    [
        ("AS KD", 100, "match"),
        ("AS KD", 150, "overpaid"),
        ("AS KD", None, "missing"),
        ("AS 9D", None, "match"),
    ],
)
def test_insurance_that_the_camera_reports_pays_two_to_one(dealer, paid, verdict):
    insured = seat(hand(LOSES, bet=100), side_bets={"Insurance": 50}, paid=paid)
    assert outcome_of(message(insured, dealer=dealer)).seats[0].payout.verdict == verdict


@pytest.mark.parametrize("name", ["PERFECT_PAIRS", "Perfect Pairs", "perfectPairs", "21 + 3", "21_PLUS_3"])
def test_a_side_bet_is_known_however_it_is_spelt_and_pays_the_tables_odds(name):
    sent = message(seat(hand("8H 8H", bet=10), side_bets={name: 5}, paid=45), dealer="KH 7D")
    assert outcome_of(sent).seats[0].payout.verdict in ("overpaid", "underpaid")
    assert outcome_of(sent, perfect_pair_pays=9, flush_pays=9).status == "clean"


@pytest.mark.parametrize(
    ("currency", "bet", "paid", "text"),
    [
        ("USDT", 10, 500, "paid 500.00 USDT and was owed 15.00 USDT"),
        ("BTC", 0.01, 0.01, "paid 0.010 BTC and was owed 0.015 BTC"),
        ("XAU", 0.00001, 1, "paid 1.000000 XAU and was owed 0.000015 XAU"),
        ("JPY", 2.5, 5, "paid 5.0 JPY and was owed 3.7 JPY"),
        ("", 10, 20, "paid 20.00 and was owed 15.00"),
    ],
)
def test_chips_of_any_currency_or_token_are_compared(currency, bet, paid, text):
    player = seat(hand("AH KC", bet=chips(bet, currency=currency)), paid=chips(paid, currency=currency))
    assert [finding.message for finding in outcome_of(message(player)).findings] == [f"Seat 1 was {text}."]


@pytest.mark.parametrize(
    ("chip", "rounding", "owed"),
    [(None, "up", 3750), (1, "down", 3700), (1, "nearest", 3800), (5, "up", 4000), (10, "nearest", 4000)],
)
def test_winnings_are_rounded_to_the_tables_smallest_chip(chip, rounding, owed):
    sent = message(seat(hand("AH KC", bet=25), paid=owed / 100))
    [found] = outcome_of(sent, smallest_chip=chip, rounding=rounding).seats
    assert (found.payout, found.hands[0].net) == (Payout(owed, owed, "match"), owed)


def changed_payouts(stacks, rng):
    """Yield other payouts than a seat's own: none, twice, more, less, foreign, doubtful and unread."""
    amount = sum(chip["denomination"] for stack in stacks for chip in stack["chips"])
    others = {0, amount + 0.01, amount - 0.01, amount + rng.choice([2.5, 5, 25]), rng.randrange(1, 500)}
    yield from (chip_stacks(round(other, 2) or None) for other in others - {amount} if other >= 0)
    yield from ([*stacks, extra] for extra in (chips(), chips(5, certainty=0.1), chips(5, currency="USD")))
    if stacks:
        yield from (stacks * 2, [chips()], [chips(amount, currency="USD")])


@pytest.mark.parametrize("rules", [{}, {"blackjack_pays": "6:5", "dealer_blackjack_takes": "original"}])
def test_no_change_to_a_payout_in_a_fully_read_round_leaves_it_clean(rules):
    rng, table, kinds = Random(5), BlackjackTable(5, rules=BlackjackRules(**rules)), set()
    for _ in range(100):
        sent = decode(table.play(now=datetime(2026, 3, 1, tzinfo=UTC)))
        check = partial(calculate_outcome, sent, table="BJ1", rules=table.rules)
        honest = check()
        assert honest.status == "clean"
        player = sent.players[rng.choice([*(each.seat - 1 for each in honest.seats), 0])]
        for stacks in changed_payouts(msgspec.to_builtins(player.payout_stacks), rng):
            player.payout_stacks = msgspec.convert(stacks, list[ChipStack])
            findings = check().findings
            assert findings, stacks
            kinds |= {finding.code for finding in findings}
    assert kinds == {*WRONG_PAYOUTS, "payout_unchecked"}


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
