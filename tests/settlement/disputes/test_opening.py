import pytest

from common.errors import Refusal
from settlement.disputes import choices, decisions, findings, opening
from settlement.models import Decision
from tables.models import StaffAction
from tests.support.blackjack import clean
from tests.support.studio import BANKER_SIX, PLAYER_NINE

MISDEAL = "The pit saw\na card from the floor."


@pytest.fixture
def report(studio, staff):
    return lambda reason=MISDEAL: opening.on_round(studio.round, act=studio.act(staff("tom"), reason))


@pytest.fixture
def decide(studio, staff):
    def decide(choice, rev=None):
        return decisions.decide(
            studio.dispute,
            choice=choice,
            revision_id=studio.round.revisions.get(rev=rev).pk if rev else None,
            basis=choices.basis(studio.round),
            act=studio.act(staff("fay")),
        )

    return decide


def test_a_round_in_play_stops_taking_bets_and_its_result_waits_for_finance(studio, alice, report, decide):
    studio.open()
    alice.bet(banker=1000)
    dispute, is_new = report()
    assert (is_new, dispute.kind, dispute.at_stake, studio.round.status) == (True, "held", 1000, "held")
    assert dispute.cause == "Reported by tom: The pit saw a card from the floor."
    assert alice.refusal(banker=1000) == "BETTING_CLOSED"

    studio.deal(BANKER_SIX)
    studio.result(BANKER_SIX)
    assert (studio.round.status, alice.net) == ("held", -1000)
    decide("accept", rev=1)
    assert (studio.round.status, alice.net) == ("settled", 950)
    assert "floor" not in f"{studio.pushed}{alice.pushed}{alice.api.get('me/disputes').text}"


def test_a_result_that_waits_for_a_worker_joins_the_dispute_and_a_cancel_closes_it(studio, alice, report):
    studio.open()
    alice.bet(banker=1000)
    studio.workers_up = False
    studio.result(BANKER_SIX)
    report()
    studio.workers_up = True
    studio.work()
    assert (studio.round.status, alice.net) == ("held", -1000)
    studio.cancel()
    assert (studio.dispute, alice.net) == (None, 0)


def test_a_paid_round_stands_until_two_people_void_it(studio, alice, report, decide, staff, settings):
    settings.APPROVAL_THRESHOLD = 5
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    dispute, _ = report()
    assert report("The dealer agrees.") == (dispute, False)
    assert (dispute.kind, len(studio.dispute.cause.splitlines())) == ("staff", 2)
    logged = StaffAction.objects.filter(target_type="settlement.dispute").order_by("pk")
    assert [entry.action for entry in logged] == ["open dispute", "add to dispute"]

    proposal = decide("void")
    assert (proposal.state, alice.net) == (Decision.State.PENDING, 950)
    decisions.approve(proposal, act=studio.act(staff("gus")))
    assert (studio.round.status, alice.net) == ("cancelled", 0)

    settings.APPROVAL_THRESHOLD = 1000
    assert report().is_new
    decide("accept", rev=1)
    assert alice.net == 950


def test_the_source_hears_of_a_kept_result_only_if_its_correction_waited(studio, alice, report, decide):
    studio.set_source(trust="trusted")
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    report()
    decide("keep")
    assert studio.notices == []
    report()
    studio.correct(PLAYER_NINE)
    decide("keep")
    assert (studio.notices, alice.net) == (["CORRECTION_DISPUTED", "CORRECTION_DECIDED"], 950)


def test_a_dispute_that_a_result_would_have_closed_now_waits_for_finance(studio, alice, report):
    studio.open()
    alice.bet(banker=1000)
    studio.close()
    studio.wait(601)
    assert not report().is_new
    studio.result(BANKER_SIX)
    assert (studio.round.status, studio.dispute.code) == ("held", "OPENED_BY_STAFF")


def test_a_round_without_bets_or_a_table_is_finances_once_staff_ask(make_studio, staff):
    studio = make_studio(bind=False)
    act = studio.act(staff("fay"))
    studio.open()
    with pytest.raises(Refusal, match="needs a reason"):
        opening.on_round(studio.round, act=studio.act(reason=" "))
    dispute, _ = opening.on_round(studio.round, act=act)
    decisions.decide(dispute, choice="void", basis=choices.basis(studio.round), act=act)
    studio.result(BANKER_SIX)
    assert (studio.round.status, studio.dispute.code) == ("cancelled", "RESULT_AFTER_CANCEL")
    studio.correct(PLAYER_NINE)
    assert (studio.round.status, studio.notices[-1]) == ("cancelled", "CORRECTION_DISPUTED")


def test_a_finding_by_staff_outlives_every_revision_until_it_is_ruled_on(camera):
    camera.post(clean())
    round_ = camera.source.source_tables.get().blackjack_rounds.get()
    dispute, _ = opening.on_blackjack_round(round_, act=camera.act())
    assert opening.on_blackjack_round(round_, act=camera.act()) == (dispute, False)
    camera.bind()
    findings.fix_card(round_, address="seat/1/hand/0/card/1", label="JD", rev=1, act=camera.act())
    assert camera.open_disputes == ["OPENED_BY_STAFF"]
    assert "footage" not in round_.outcome.body
    findings.rule(dispute.finding, "confirmed", act=camera.act())
    assert camera.open_disputes == []
    assert opening.on_blackjack_round(round_, act=camera.act()).dispute.at_stake == 2500
