"""The approval threshold of 1,000.00 counts over a rolling day for each proposer and each player."""

import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from django.db import connection

from settlement import adjustments
from settlement.disputes import choices, decisions
from settlement.models import Currency
from tests.support.studio import BANKER_SIX, PLAYER_NINE, Bettor

pytestmark = pytest.mark.both_databases

DAY_S = 86_400


@pytest.fixture
def adjust(studio, staff):
    def adjust(by, bettor, amount):
        return adjustments.adjust(bettor.player, amount=amount, key=uuid4(), act=studio.act(staff(by)))

    return adjust


@pytest.fixture
def decide(studio, staff):
    def decide(by, choice):
        accepted = studio.round.revisions.filter(rev=2).first()
        return decisions.decide(
            studio.dispute,
            choice=choice,
            revision_id=accepted and accepted.pk,
            basis=choices.basis(studio.round),
            act=studio.act(staff(by)),
        ).state

    return decide


def misread(studio, bettor, stake):
    """Accepting the correction would pay the bettor twice the stake."""
    studio.open()
    bettor.bet(player=stake)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)


def test_one_person_cannot_repeat_an_adjustment_or_spread_it_over_players(alice, bob, adjust):
    asked = [(alice, 60_000), (bob, -40_000), (bob, 1), (alice, 60_000)]

    assert [adjust("fay", *each).state for each in asked] == ["posted", "posted", "pending", "pending"]


def test_several_people_cannot_each_give_one_player_the_threshold(alice, bob, adjust):
    adjust("fay", alice, 100_000)

    assert [adjust("gus", each, 100).state for each in (alice, bob)] == ["pending", "posted"]


def test_the_day_rolls(alice, adjust, clock):
    adjust("fay", alice, 60_000)
    clock.advance(3600)
    adjust("fay", alice, 40_000)
    clock.advance(DAY_S - 3601)
    assert adjust("fay", alice, 1).state == "pending"

    clock.advance(1)

    assert [adjust("fay", alice, amount).state for amount in (60_001, 60_000)] == ["pending", "posted"]


def test_currencies_add_up_in_base_units(studio, alice, adjust):
    Currency.objects.create(code="VND", decimals=0, multiplier=25_000)
    adjust("fay", Bettor(studio, "linh", currency="VND"), 20_000_000)

    assert [adjust("fay", alice, amount).state for amount in (20_001, 20_000)] == ["pending", "posted"]


def test_what_had_a_second_person_or_never_moved_does_not_count(studio, alice, adjust, staff):
    approved, rejected, _ = (adjust("fay", alice, 200_000) for _ in range(3))
    adjustments.approve(approved, act=studio.act(staff("gus")))
    adjustments.reject(rejected, act=studio.act(staff("gus")))

    assert adjust("fay", alice, 100_000).state == "posted"


def test_decisions_count_with_adjustments_for_their_proposer(studio, alice, bob, adjust, decide):
    misread(studio, alice, 30_000)
    assert decide("fay", "accept") == "applied"
    assert [adjust("fay", bob, amount).state for amount in (40_001, 39_000)] == ["pending", "posted"]

    misread(studio, Bettor(studio, "carol"), 501)

    assert decide("fay", "accept") == "pending"


def test_decisions_count_for_each_player_whoever_makes_them(studio, alice, bob, adjust, decide):
    misread(studio, alice, 30_000)
    decide("fay", "accept")
    assert adjust("gus", alice, 40_001).state == "pending"

    misread(studio, alice, 20_001)
    assert decide("gus", "accept") == "pending"
    misread(studio, alice, 20_000)
    assert decide("gus", "accept") == "applied"


def test_keeping_a_small_result_needs_no_allowance(studio, alice, adjust, decide):
    adjust("fay", alice, 100_000)
    misread(studio, alice, 1000)

    assert decide("fay", "keep") == "applied"


def test_voided_held_rounds_count_by_their_stakes(studio, alice, bob, decide):
    states = []
    for bettor in (alice, bob):
        studio.open()
        bettor.bet(banker=60_000)
        studio.close()
        studio.wait(601)
        states.append(decide("fay", "void"))

    assert states == ["applied", "pending"]


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("shared", ["proposer", "player"])
def test_adjustments_that_race_share_one_allowance(studio, alice, adjust, staff, shared):
    pairs = [
        (staff("fay"), Bettor(studio, f"player-{n}"))
        if shared == "proposer"
        else (staff(f"clerk-{n}"), alice)
        for n in range(4)
    ]
    start = threading.Barrier(len(pairs))

    def send(pair):
        connection.ensure_connection()
        start.wait(30)
        try:
            return adjust(pair[0].username, pair[1], 60_000).state
        finally:
            connection.close()

    with ThreadPoolExecutor(len(pairs)) as pool:
        assert sorted(pool.map(send, pairs)) == ["pending", "pending", "pending", "posted"]
