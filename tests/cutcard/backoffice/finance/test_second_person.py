"""What a proposer and a second person see, and what happens when two second people answer at once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from cutcard.backoffice.kit.model_admin import url_of
from settlement.models import Adjustment, Decision
from tables.models import StaffAction
from tests.support.pages import text_of
from tests.support.studio import BANKER_SIX, PLAYER_NINE, TIE
from tests.support.tabs import Tab

QUEUE = "/admin/settlement/dispute/"


@pytest.fixture
def fay(clock, staff_client):
    return staff_client("Finance", "fay")


@pytest.fixture
def gus(clock, staff_client):
    return staff_client("Finance", "gus")


@pytest.fixture
def adjustment(alice, fay):
    """The page of a proposal that would give Alice 2,000.00."""
    Tab(fay, url_of(alice.player, "adjust")).press("Adjust", sign=1, amount="2000", reason="A prize.")
    return url_of(Adjustment.objects.get())


@pytest.fixture
def decision(studio, alice, fay):
    """The page of a proposal that would leave Alice, who lost 1,000.00, with a win of as much."""
    studio.open()
    alice.bet(player=100_000)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    accept = f"accept-{studio.round.revisions.get(rev=2).pk}"
    Tab(fay, url_of(studio.dispute)).press("Send for approval", choice=accept, reason="The footage.")
    return url_of(studio.dispute)


@pytest.fixture(params=["adjustment", "decision"])
def proposal(request):
    return request.getfixturevalue(request.param)


def test_a_rejection_follows_its_proposer_until_they_open_it(proposal, fay, gus):
    Tab(gus, proposal).press("Reject", reason="No <b>ticket</b> for it.")

    for url in ("/admin/", "/admin/settlement/adjustment/"):
        assert "gus rejected your" in text_of(fay.get(url))
        assert "No <b>ticket</b> for it." in text_of(fay.get(url))
    assert "rejected your" not in text_of(gus.get("/admin/"))
    assert "No <b>ticket</b> for it." in text_of(fay.get(proposal))
    assert "rejected your" not in text_of(fay.get("/admin/"))


@pytest.mark.both_databases
def test_the_reason_of_an_answer_from_before_the_upgrade_is_taken_from_the_log(proposal, fay, gus):
    Tab(gus, proposal).press("Reject", reason="No ticket for it.")
    for model in (Adjustment, Decision):
        model.objects.update(second_reason="", rejection_unread=False)

    import_module("settlement.migrations.0003_second_answers").copy_reasons_from_the_log(apps, None)

    assert "No ticket for it." in text_of(fay.get(proposal))


def test_withdrawing_tells_nobody(proposal, fay):
    Tab(fay, proposal).press("Withdraw", reason="A slip.")

    assert "rejected your" not in text_of(fay.get("/admin/"))


def test_an_approvals_reason_is_shown_too(proposal, fay, gus):
    Tab(gus, proposal).press("Approve", reason="I saw the ticket.")

    assert "I saw the ticket." in text_of(fay.get(proposal))
    assert "awaiting approval" not in text_of(fay.get(proposal))


def test_a_second_person_who_is_too_late_keeps_their_words(proposal, gus, staff_client):
    late = Tab(staff_client("Finance", "hal"), proposal)
    Tab(gus, proposal).press("Approve", reason="I saw the ticket.")

    refused = late.press("Reject", reason="The ticket is forged.")

    assert "What you typed was not saved The ticket is forged." in refused.reads
    assert "awaiting approval" not in refused.reads


def test_a_decision_that_is_overtaken_no_longer_awaits_approval(studio, decision, gus):
    assert "Awaiting approval 1" in text_of(gus.get(QUEUE))

    studio.correct(TIE)

    assert "Awaiting approval 0" in text_of(gus.get(QUEUE))
    assert "awaiting approval" not in text_of(gus.get(QUEUE))
    assert "No disputes here" in text_of(gus.get(QUEUE, {"show": "approval"}))
    assert "lapsed fay" in text_of(gus.get(decision))


def test_the_pages_say_what_is_left_of_the_day_and_do_as_they_say(studio, alice, bob, fay, clock):
    Tab(fay, url_of(bob.player, "adjust")).press("Adjust", sign=1, amount="990", reason="A prize.")
    assert "Above 10.00 FUN, a second person approves it." in Tab(fay, url_of(alice.player, "adjust")).reads
    studio.open()
    alice.bet(player=1000)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    case = Tab(fay, url_of(studio.dispute))
    assert "Player wins, 9 to 5 needs a second person" in case.reads
    assert case.reads.count("needs a second person") == 1

    Adjustment.objects.update(at=clock().replace(year=2020))
    case.press("Decide", choice=f"accept-{studio.round.revisions.get(rev=2).pk}", reason="The footage.")

    assert Decision.objects.get().state == "pending"


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("other_button", ["Approve", "Reject"])
def test_of_two_second_people_who_race_only_one_is_heard(alice, proposal, staff_client, other_button):
    presses = [
        (Tab(staff_client("Finance", name), proposal), button)
        for name, button in [("gus", "Approve"), ("hal", other_button)]
    ]
    before, start = alice.balance, threading.Barrier(2)

    def press(each):
        connection.ensure_connection()
        start.wait(30)
        try:
            return each[0].press(each[1], reason="I looked.").page.text
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        pages = list(pool.map(press, presses))

    [answer] = StaffAction.objects.filter(reason="I looked.")
    assert alice.balance - before == (200_000 if answer.action.startswith("approve") else 0)
    assert sorted("errornote" in page for page in pages) == [False, True]
