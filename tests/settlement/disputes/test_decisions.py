import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.db import connection

from common.errors import Refusal
from rounds import crashing_events
from settlement.disputes import cases, choices, decisions, notes
from settlement.models import Correction, Currency, Decision, Dispute, Entry
from tables.models import StaffAction
from tests.support.studio import BANKER_SIX, PLAYER_NINE, TIE, Bettor, result_of

pytestmark = pytest.mark.both_databases


@pytest.fixture
def decide(studio, staff):
    def decide(choice, dispute=None, *, rev=None, by="fay", reason="The footage.", basis=None, **more):
        return decisions.decide(
            dispute or studio.dispute,
            choice=choice,
            revision_id=studio.round.revisions.get(rev=rev).pk if rev else None,
            basis=basis or choices.basis(studio.round),
            act=studio.act(staff(by), reason),
            **more,
        )

    return decide


@pytest.fixture
def corrected(studio, alice, bob):
    """Alice was paid on the banker, and then the studio said that Bob's player won."""
    studio.open()
    alice.bet(banker=1000)
    bob.bet(player=500)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    return studio.dispute


@pytest.fixture
def large(corrected, settings):
    settings.APPROVAL_THRESHOLD = Decimal("29.49")  # accepting moves 19.50 and 10.00; a void, less
    return corrected


def refused(operation, *args, **kwargs):
    with pytest.raises(Refusal) as raised:
        operation(*args, **kwargs)
    return raised.value.code


def contest(studio, bettor):
    return cases.contest(bettor.player, studio.round, message="I won.", now=studio.clock())[0]


@pytest.mark.parametrize(
    ("choice", "more", "clawback", "nets", "status"),
    [
        ("keep", {}, True, (950, -500), "settled"),
        ("keep", {}, False, (950, -500), "settled"),
        ("accept", {"rev": 2}, True, (-1000, 500), "settled"),
        ("accept", {"rev": 2}, False, (950, 500), "settled"),
        ("enter", {"result": result_of(TIE)}, True, (0, 0), "settled"),
        ("enter", {"result": result_of(TIE)}, False, (950, 0), "settled"),
        ("void", {}, True, (0, 0), "cancelled"),
        ("void", {}, False, (950, 0), "cancelled"),
    ],
)
def test_each_choice_moves_its_money(
    studio, alice, bob, corrected, decide, choice, more, clawback, nets, status
):
    assert decide(choice, clawback=clawback, **more).state == "applied"

    assert (alice.net, bob.net) == nets
    assert (studio.round.status, studio.round.disputed, studio.round.decided) == (status, False, True)
    assert studio.dispute is None
    assert studio.notices[-1] == "CORRECTION_DECIDED"
    assert Correction.objects.count() == (choice != "keep")
    logged = StaffAction.objects.get(action="decide dispute")
    assert (logged.by.username, logged.reason, logged.after["choice"]) == ("fay", "The footage.", choice)


def test_goodwill_counts_as_already_returned(studio, alice, corrected, decide):
    decide("accept", rev=2, clawback=False)
    studio.correct(BANKER_SIX)
    assert studio.dispute.code == "AFTER_DECISION"

    decide("accept", rev=3)

    assert alice.net == 950
    assert [row.wallet_change for row in Entry.objects.filter(cause="goodwill").order_by("pk")] == [
        1950,
        -1950,
    ]


def test_a_clawback_can_leave_a_debt(studio, alice, corrected, decide):
    alice.withdraw(alice.balance)
    decide("accept", rev=2)
    assert alice.balance == -1950


def test_a_held_round_has_no_result_to_keep_and_can_be_settled_by_its_cards(studio, alice, decide):
    studio.open()
    alice.bet(banker=1000)
    studio.result(result_of(BANKER_SIX, winner="P"))

    assert refused(decide, "keep") == "INVALID_CHOICE"
    decide("accept", rev=1)

    assert (alice.net, studio.round.outcome["winner"]) == (950, "B")


def test_a_result_that_only_a_card_event_contradicts_can_be_accepted(studio, alice, decide):
    studio.open()
    alice.bet(banker=1000)
    studio.card("P1", "KD")
    studio.result(BANKER_SIX)
    decide("accept", rev=1)
    assert (alice.net, studio.round.rev) == (950, 1)


def test_a_result_by_hand_uses_up_no_rev(studio, corrected, decide):
    decide("enter", result=result_of(TIE))
    assert (studio.round.rev, studio.round.revision.by.username) == (1, "fay")

    studio.correct(BANKER_SIX, rev=3)

    assert studio.dispute.code == "AFTER_DECISION"
    assert not studio.round.revisions.filter(conflict=True).exists()


def test_a_decision_that_makes_no_sense_changes_nothing(studio, alice, corrected, decide):
    for choice, more, code in [
        ("enter", {"result": result_of(TIE, winner="B")}, "RESULT_INCONSISTENT"),
        ("enter", {"result": {"winner": "B"}}, "INVALID_RESULT"),
        ("accept", {"rev": 1}, "INVALID_CHOICE"),
        ("accept", {}, "INVALID_CHOICE"),
        ("double", {}, "INVALID_CHOICE"),
        ("void", {"reason": " \n"}, "REASON_REQUIRED"),
    ]:
        assert refused(decide, choice, **more) == code, (choice, more)
        assert (alice.net, studio.dispute, Decision.objects.count()) == (950, corrected, 0)


def test_a_void_round_cannot_be_voided_again(studio, alice):
    studio.open()
    alice.bet(banker=1000)
    studio.cancel()
    studio.result(BANKER_SIX)
    assert [option.choice for option in choices.options(studio.round, studio.clock())] == ["keep", "accept"]


def test_a_stale_preview_is_refused(studio, corrected, decide):
    seen = choices.basis(studio.round)
    studio.correct(TIE)
    assert refused(decide, "accept", rev=2, basis=seen) == "STALE_PREVIEW"


def test_a_dispute_is_decided_once(alice, corrected, decide):
    decide("accept", rev=2)
    assert refused(decide, "void", corrected) == "ALREADY_DECIDED"
    assert alice.net == -1000


@pytest.mark.parametrize("choice", ["keep", "void"])
def test_any_large_choice_needs_a_second_person_whichever_is_taken(studio, large, decide, choice):
    assert decide(choice).state == "pending"
    assert studio.dispute == large


def test_a_figure_equal_to_the_threshold_needs_nobody_else(corrected, decide, settings):
    settings.APPROVAL_THRESHOLD = Decimal("29.50")
    assert decide("accept", rev=2).state == "applied"


def test_the_threshold_is_in_base_units(studio, decide):
    Currency.objects.create(code="VND", decimals=0, multiplier=25_000)
    studio.open()
    Bettor(studio, "linh", currency="VND", funds=10**7).bet(player=10**7)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    assert studio.dispute.at_stake == 800_00
    assert decide("accept", rev=2).state == "applied"


def test_one_person_cannot_void_a_large_round_that_has_no_result(studio, alice, decide, settings):
    settings.APPROVAL_THRESHOLD = Decimal("9.99")
    studio.open()
    alice.bet(banker=1000)
    studio.close()
    studio.wait(601)
    assert decide("void").state == "pending"


def test_nothing_moves_until_somebody_else_approves(studio, alice, large, decide, staff):
    decision = decide("accept", rev=2)
    assert refused(decisions.approve, decision, act=studio.act(staff("fay"))) == "SECOND_PERSON_REQUIRED"
    assert refused(decide, "void", by="sam") == "DECISION_PENDING"
    assert alice.net == 950

    decisions.approve(decision, act=studio.act(staff("sam")))

    assert alice.net == -1000
    assert refused(decisions.approve, decision, act=studio.act(staff("tom"))) == "ALREADY_DECIDED"


def test_a_rejected_decision_leaves_the_dispute_open(studio, alice, large, decide, staff):
    decision = decide("accept", rev=2)
    decisions.reject(decision, act=studio.act(staff("sam")))

    assert refused(decisions.approve, decision, act=studio.act(staff("tom"))) == "ALREADY_DECIDED"
    assert (alice.net, decide("void").state) == (950, "pending")


def test_a_new_revision_makes_a_pending_decision_lapse(studio, large, decide, staff):
    decision = decide("accept", rev=2)
    studio.correct(TIE)

    assert refused(decisions.approve, decision, act=studio.act(staff("sam"))) == "STALE_PREVIEW"
    decide("accept", rev=3)
    assert list(large.decisions.order_by("pk").values_list("state", flat=True)) == ["lapsed", "pending"]


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_of_simultaneous_decisions_one_is_applied(studio, alice, corrected, staff):
    basis, act, start = choices.basis(studio.round), studio.act(staff("fay")), threading.Barrier(4)

    def void(_):
        dispute = Dispute.objects.get(pk=corrected.pk)
        start.wait(30)
        try:
            return decisions.decide(dispute, choice="void", basis=basis, act=act).state
        except Refusal as refusal:
            return refusal.code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(void, range(4))) == ["ALREADY_DECIDED"] * 3 + ["applied"]
    assert (alice.net, Correction.objects.count()) == (0, 1)


def test_a_player_contests_once_a_round_that_they_bet_on(studio, alice, bob):
    studio.open()
    alice.bet(player=1000)
    assert refused(contest, studio, alice) == "ROUND_IN_PLAY"
    studio.result(BANKER_SIX)

    assert refused(contest, studio, bob) == "NOT_FOUND"
    assert contest(studio, alice) == contest(studio, alice)
    assert (Dispute.objects.get().at_stake, studio.round.disputed) == (1000, False)


@pytest.mark.parametrize(
    ("answer", "told"), [("Sorry.", "Sorry."), ("", "The result stands: Banker wins, 6 to 5.")]
)
def test_a_player_is_told_the_answer_and_never_the_reason(studio, alice, decide, answer, told):
    studio.open()
    alice.bet(player=1000)
    studio.result(BANKER_SIX)
    decide("keep", contest(studio, alice), answer=answer, reason="A serial complainer.")
    assert (Dispute.objects.get().answer, studio.notices) == (told, [])


def test_a_contest_waits_for_the_rounds_own_dispute(studio, bob, corrected, decide):
    assert refused(decide, "keep", contest(studio, bob)) == "ROUND_UNDECIDED"
    decide("keep")
    decide("accept", contest(studio, bob), rev=2)
    assert bob.net == 500


def test_a_contest_does_not_delay_a_correction(studio, alice):
    studio.set_source(trust="guarded")
    studio.open()
    alice.bet(player=1000)
    studio.result(BANKER_SIX)
    contest(studio, alice)
    studio.correct(PLAYER_NINE)
    assert alice.net == 1000


def test_later_revisions_join_the_dispute_and_keep_its_owner(studio, corrected, staff):
    notes.assign(corrected, staff("fay"), act=studio.act(staff("fay")))
    studio.correct(TIE)
    assert (studio.dispute, studio.dispute.owner) == (corrected, staff("fay"))
    assert len(studio.dispute.cause.splitlines()) == 2


@pytest.mark.parametrize("parked", [False, True])
def test_a_decision_waits_for_the_rounds_acked_events_unless_they_are_parked(studio, alice, decide, parked):
    studio.open()
    alice.bet(banker=1000)
    studio.wait(20)
    studio.wait(700)
    studio.workers_up = False
    studio.close()
    if parked:
        crashing_events.park(studio.source_table.pk, KeyError(), now=studio.clock())
    else:
        assert refused(decide, "void") == "STALE_PREVIEW"
        studio.work()
    assert decide("void").state == "applied"
