from uuid import uuid4

import pytest
from django.db import connection

from common.errors import Refusal
from settlement import adjustments, erasure, player_protection, players
from settlement.disputes import cases, choices, decisions
from settlement.models import Dispute, OperatorKey, PlayerToken
from tables.models import StaffAction
from tests.support.api import Api, problem
from tests.support.studio import BANKER_SIX, PLAYER_NINE, Bettor

pytestmark = pytest.mark.both_databases

NAME = "zelda@example.com"
ZELDA = f"operator/players/{NAME}"


@pytest.fixture
def zelda(studio):
    return Bettor(studio, NAME, funds=1000)


@pytest.fixture
def operator(zelda, clock):
    return Api(OperatorKey.issue(operator=zelda.player.operator, now=clock()))


def tables_that_mention(word):
    with connection.cursor() as cursor:
        found = []
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            if word in str(cursor.fetchall()).lower():
                found.append(table)
        return found


def test_nothing_names_an_erased_player_and_the_books_stay(studio, zelda, bob, operator, staff, clock):
    for bettor in (zelda, zelda, bob):
        studio.open()
        bettor.bet(player=500)
        studio.result(BANKER_SIX)
        message = "Why?" if bettor is bob else "I am Zelda, of 1 High Street."
        bettor.api.post(f"rounds/{studio.round.pk}/disputes", {"message": message})
    answered, act = Dispute.objects.earliest("pk"), studio.act(staff("fay"))
    decisions.decide(
        answered, choice="keep", basis=choices.basis(answered.round), answer="No, Zelda.", act=act
    )
    for blocked in (True, False):
        player_protection.set_blocked_by_staff(zelda.player, blocked, act=act)
    routes = ["operator/bets", "operator/transactions", f"operator/summary?day={clock().date()}"]
    before = [operator.get(route).content.decode() for route in routes]
    assert tables_that_mention("zelda") == ["settlement_decision", "settlement_dispute", "settlement_player"]

    assert operator.delete(ZELDA).status_code == 204

    erased = f"erased/{zelda.player.pk}"
    assert tables_that_mention("zelda") == []
    assert [operator.get(route).content.decode() for route in routes] == [
        each.replace(NAME, erased) for each in before
    ]
    assert [
        (row["external_id"], row["message"], row["status"], row["answer"])
        for row in operator.read("operator/disputes")["results"]
    ] == [
        ("bob", "Why?", "open", None),
        (erased, "(erased)", "open", None),
        (erased, "(erased)", "closed", "(erased)"),
    ]
    assert str(StaffAction.objects.latest("pk")) == f"Erase player: {erased}"
    assert (zelda.api.get("me").status_code, PlayerToken.objects.get().player) == (401, bob.player)
    assert [row["external_id"] for row in operator.read("operator/players")["results"]] == ["bob"]
    for route in (ZELDA, f"operator/players/{erased}", f"operator/players/erased%2F{zelda.player.pk}"):
        assert (operator.get(route).status_code, operator.delete(route).status_code) == (404, 404)

    anew = operator.post("operator/players", {"external_id": NAME, "currency": "FUN"})
    token = operator.post(f"{ZELDA}/tokens").json()["token"]
    assert (anew.status_code, Api(token).read("bets")["results"]) == (201, [])


def test_a_player_with_something_outstanding_is_not_erased(studio, zelda, operator, staff, clock, settings):
    def refusal():
        status, code = problem(operator.delete(ZELDA))
        assert (status, zelda.api.read("me")["external_id"]) == (409, NAME)
        return code

    act = studio.act(staff("fay"))
    assert refusal() == "BALANCE_NOT_ZERO"
    studio.open()
    zelda.bet(banker=1000)
    assert (zelda.balance, refusal()) == (0, "BETS_OPEN")
    studio.result(BANKER_SIX)
    zelda.withdraw(1950)
    studio.correct(PLAYER_NINE)
    revision = studio.round.revisions.latest("pk")
    decisions.decide(
        studio.dispute, choice="accept", revision_id=revision.pk, basis=choices.basis(studio.round), act=act
    )
    assert (zelda.balance, refusal()) == (-1950, "BALANCE_NOT_ZERO")
    operator.post(f"{ZELDA}/transfers", {"amount": 1950}, key="debt")

    large = adjustments.adjust(zelda.player, amount=10**12, key=uuid4(), act=act)
    assert refusal() == "ADJUSTMENT_PENDING"
    adjustments.reject(large, act=act)
    zelda.api.post("me/exclusion", {"days": 1})
    assert refusal() == "EXCLUSION_IN_FORCE"
    clock.advance(24 * 60 * 60)
    player_protection.set_blocked_by_staff(zelda.player, True, act=act)
    assert refusal() == "BLOCKED_BY_PROVIDER"
    player_protection.set_blocked_by_staff(zelda.player, False, act=act)

    assert operator.delete(ZELDA).status_code == 204


def test_a_call_that_began_before_the_erasure_leaves_nothing(studio, zelda, operator, staff, clock):
    studio.open()
    zelda.bet(player=1000)
    studio.result(BANKER_SIX)
    contest, _ = cases.contest(zelda.player, studio.round, message="Why?", now=clock())
    basis, act = choices.basis(studio.round), studio.act(staff("fay"))
    proposed = decisions.decide(
        contest, choice="keep", basis=basis, answer="No, Zelda.", propose=True, act=act
    )
    operator.delete(ZELDA)

    decisions.approve(proposed, act=studio.act(staff("gus")))
    assert tables_that_mention("zelda") == []
    token, _ = players.issue_token(zelda.player, now=clock())
    assert Api(token).get("me").status_code == 401
    with pytest.raises(Refusal, match="no such player"):
        cases.contest(zelda.player, studio.round, message="I am Zelda.", now=clock())
    with pytest.raises(Refusal, match="no such player"):
        erasure.erase(zelda.player, act=studio.act())
    with pytest.raises(Refusal, match="nobody could withdraw"):
        adjustments.adjust(zelda.player, amount=5, key=uuid4(), act=act)


def test_finance_is_told_that_nobody_can_withdraw_from_an_erased_wallet(zelda, operator, staff_client):
    zelda.withdraw(zelda.balance)
    assert operator.delete(ZELDA).status_code == 204
    client, url = staff_client("Finance"), f"/admin/settlement/player/{zelda.player.pk}"
    assert "Their books are kept" in client.get(f"{url}/change/").text
    assert "nobody can withdraw" in client.get(f"{url}/adjust/").text
