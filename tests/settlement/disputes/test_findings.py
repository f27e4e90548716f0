import pytest
from django.db.models import Sum

from common.errors import Refusal
from rounds.models import SeatPayout
from settlement.disputes import findings
from settlement.models import Currency, Dispute, Entry
from tables.models import StaffAction
from tests.support.blackjack import UNREAD, Camera, card, clean, hand, message, overpaid, seat

UNCHECKED = "BLACKJACK_PAYOUT_UNCHECKED"
SECOND_CARD = "seat/1/hand/0/card/1"


def report(**which):
    sums = SeatPayout.objects.filter(**which).aggregate(
        *map(Sum, ["checked", "mispays", "overpaid", "underpaid"])
    )
    return tuple(sums.values())


def misread():
    """The seat had 20 and was rightly paid, but its queen was read as a two."""
    return message(seat(hand("KH 2D", bet=25), paid=25))


def refusal(operation, *args, **options):
    with pytest.raises(Refusal) as refused:
        operation(*args, **options)
    return refused.value.code


@pytest.mark.parametrize(
    ("trust", "disputes", "incidents"),
    [
        ("manual", ["DOUBTFUL_CARD", "OVERPAID", "PAYOUT_MISSING"], [UNCHECKED]),
        ("guarded", ["OVERPAID", "PAYOUT_MISSING"], ["BLACKJACK_DOUBTFUL_CARD", UNCHECKED]),
        ("trusted", ["OVERPAID"], ["BLACKJACK_DOUBTFUL_CARD", "BLACKJACK_PAYOUT_MISSING", UNCHECKED]),
    ],
)
def test_trust_decides_which_findings_are_finances(db, clock, trust, disputes, incidents):
    camera = Camera(clock, trust=trust)
    doubtful = hand([card("9S"), card("9D", certainty=0.2)], bet=10)
    camera.play(message(seat(hand("KH QD", bet=25), paid=50), seat(hand("KC QC", bet=5)), seat(doubtful)))
    assert (camera.open_disputes, camera.incidents) == (disputes, incidents)
    assert not Entry.objects.exists()


def test_what_is_at_stake_is_the_mispaid_amount_in_base_units(camera):
    Currency.objects.update_or_create(code="EUR", defaults={"multiplier": 2})
    camera.play(overpaid())
    camera.play(message(seat(hand("KH QD", bet=UNREAD))))
    assert [dispute.at_stake for dispute in Dispute.objects.order_by("pk")] == [1250, 0]


def test_a_confirmed_mispay_stays_in_the_report(camera, staff):
    finding = camera.play(overpaid()).findings.get()
    findings.rule(finding, finding.Ruling.CONFIRMED, act=camera.act(staff("fay")))
    assert (camera.open_disputes, report()) == ([], (1, 1, 2500, 0))
    assert Dispute.objects.get().resolution == "The finding was confirmed. Saw the footage."
    assert StaffAction.objects.get(action="rule on finding").by.username == "fay"


def test_a_dismissed_mispay_is_taken_back_on_the_day_of_the_ruling(camera, clock):
    finding, first_day = camera.play(overpaid()).findings.get(), clock()
    clock.advance(86_400)
    findings.rule(finding, finding.Ruling.DISMISSED, act=camera.act())
    assert (report(at=first_day), report()) == ((1, 1, 2500, 0), (1, 0, 0, 0))


def test_a_finding_is_ruled_on_once_and_with_a_reason(camera):
    finding = camera.play(overpaid()).findings.get()
    assert refusal(findings.rule, finding, "confirmed", act=camera.act(reason=" ")) == "REASON_REQUIRED"
    findings.rule(finding, finding.Ruling.CONFIRMED, act=camera.act())
    assert refusal(findings.rule, finding, "dismissed", act=camera.act()) == "ALREADY_DECIDED"


def test_a_fixed_card_makes_the_next_rev_and_clears_what_it_explains(camera):
    sent = misread()
    round_ = camera.play(sent)
    assert camera.open_disputes == ["OVERPAID"]
    findings.fix_card(round_, address=SECOND_CARD, label="qd", rev=1, act=camera.act())
    outcome = camera.get(sent).json()
    assert (outcome["rev"], outcome["status"]) == (2, "clean")
    assert outcome["seats"][0]["hands"][0]["cards"] == ["KH", "QD"]
    assert (camera.open_disputes, report()) == ([], (1, 0, 0, 0))
    assert refusal(findings.rule, round_.findings.get(), "confirmed", act=camera.act()) == "ALREADY_DECIDED"


def test_fixes_add_up_and_can_raise_a_finding_of_their_own(camera):
    sent = misread()
    round_ = camera.play(sent)
    findings.fix_card(round_, address=SECOND_CARD, label="QD", rev=1, act=camera.act())
    findings.fix_card(round_, address="seat/1/hand/0/card/0", label="AH", rev=2, act=camera.act())
    assert camera.get(sent).json()["seats"][0]["hands"][0]["cards"] == ["AH", "QD"]
    assert (camera.open_disputes, report()) == (["UNDERPAID"], (1, 1, 0, 1250))


def test_a_finding_that_outlives_a_fix_is_not_raised_again(camera):
    round_ = camera.play(overpaid())
    finding = round_.findings.get()
    findings.rule(finding, finding.Ruling.DISMISSED, act=camera.act())
    findings.fix_card(round_, address=SECOND_CARD, label="JD", rev=1, act=camera.act())
    assert (camera.open_disputes, report()) == ([], (1, 0, 0, 0))


def test_a_fix_keeps_the_rules_that_the_round_was_worked_out_by(camera):
    sent = message(seat(hand("AH 2D", bet=25), paid=37.5))
    round_ = camera.play(sent)
    camera.bind(blackjack_pays="6:5")
    findings.fix_card(round_, address=SECOND_CARD, label="KD", rev=1, act=camera.act())
    assert camera.get(sent).json()["status"] == "clean"


def test_a_doubtful_card_is_vouched_for_by_fixing_it_to_itself(camera):
    round_ = camera.play(message(seat(hand([card("KH"), card("QD", certainty=0.1)], bet=25), paid=50)))
    assert camera.open_disputes == ["DOUBTFUL_CARD", "PAYOUT_UNCHECKED"]
    findings.fix_card(round_, address=SECOND_CARD, label="QD", rev=1, act=camera.act())
    assert camera.open_disputes == ["OVERPAID"]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"rev": 2}, "STALE_PREVIEW"),
        ({"label": "1X"}, "INVALID_REQUEST"),
        ({"label": "QD"}, "INVALID_REQUEST"),
        ({"address": "seat/9/hand/0/card/0"}, "INVALID_REQUEST"),
    ],
)
def test_a_fix_that_is_stale_or_says_nothing_changes_nothing(camera, change, code):
    round_ = camera.play(clean())
    fix = {"address": SECOND_CARD, "label": "JD", "rev": 1} | change
    assert refusal(findings.fix_card, round_, **fix, act=camera.act()) == code
    assert round_.outcomes.count() == 1
