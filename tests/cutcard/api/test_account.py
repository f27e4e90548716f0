import pytest

from settlement.disputes import choices, decisions
from settlement.models import Dispute
from tests.support.api import problem
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE, Bettor

pytestmark = pytest.mark.both_databases

DAY_S = 24 * 60 * 60
DAILY_LOSS = {"kind": "loss", "period": "day"}


def set_limit(bettor, amount, **which):
    response = bettor.api.put("me/limits", {"limits": [DAILY_LOSS | which | {"amount": amount}]})
    assert response.status_code == 200, response.content
    return response.json()["limits"]


def test_what_open_bets_hold_has_left_the_balance(studio, alice):
    studio.open()
    alice.bet(banker=1000)

    assert alice.api.read("me") == {
        "external_id": "alice",
        "currency": "FUN",
        "decimals": 2,
        "balance": 99_000,
        "in_play": 1000,
    }


def test_the_statement_gives_each_cause_and_the_balance_after_it(studio, alice):
    studio.set_source(trust="trusted")
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)

    rows = [row for page in alice.api.pages("me/transactions?limit=3") for row in page]

    assert [(row["cause"], row["amount"], row["balance_after"], row["table"]) for row in rows] == [
        ("correction", -1950, 99_000, "B001"),
        ("payout", 1950, 100_950, "B001"),
        ("stake", -1000, 99_000, "B001"),
        ("deposit", 100_000, 100_000, None),
    ]


def test_a_player_sees_nothing_of_another(studio, alice, bob):
    studio.open()
    [bet] = alice.bet(banker=1000)["bets"]
    studio.result(BANKER_SIX)
    set_limit(alice, 0)
    contest = f"rounds/{studio.round.pk}/disputes"
    alice.api.post(contest, {"message": "Why?"})

    for route in ("bets", f"bets?round={bet['round']}", f"bets?cursor={bet['id']}", "me/disputes"):
        assert bob.api.read(route)["results"] == []
    assert [row["cause"] for row in bob.api.read("me/transactions")["results"]] == ["deposit"]
    assert bob.api.read("me/limits")["limits"] == []
    assert problem(bob.api.post(contest, {"message": "Why?"})) == (404, "NOT_FOUND")
    assert "bets.settled" not in [message["type"] for message in bob.pushed]


def test_a_player_contests_a_round_once_and_reads_the_answer(studio, alice, staff):
    studio.open()
    alice.bet(player=1000)
    route = f"rounds/{studio.round.pk}/disputes"
    assert problem(alice.api.post(route, {"message": "Too soon"})) == (409, "ROUND_IN_PLAY")
    studio.result(BANKER_SIX)
    assert problem(alice.api.post(route, {"message": " \n"})) == (400, "INVALID_REQUEST")

    first, again = (alice.api.post(route, {"message": words}) for words in ("I saw a 4.", "Well?"))
    assert (first.status_code, again.status_code, again.json()) == (201, 200, first.json())

    decisions.decide(
        Dispute.objects.get(),
        choice="keep",
        basis=choices.basis(studio.round),
        answer="It was a 10.",
        act=studio.act(staff("fay"), "For staff alone."),
    )
    [contest] = alice.api.read("me/disputes")["results"]
    assert (contest["message"], contest["status"]) == ("I saw a 4.", "closed")
    assert contest["answer"] == "It was a 10."


def test_a_stake_limit_counts_every_bet_that_is_not_refunded(studio, alice):
    set_limit(alice, 1000, kind="stake")
    studio.open()
    alice.bet(banker=1000)
    studio.cancel()
    studio.open()
    alice.bet(banker=600)
    studio.result(BANKER_SIX)
    studio.open()

    assert [alice.refusal(banker=stake) for stake in (401, 400)] == ["LIMIT_REACHED", None]
    assert alice.api.read("me/limits")["limits"][0]["used"] == 1000


def test_a_loss_limit_counts_all_that_an_open_bet_holds_less_winnings(make_studio):
    studio = make_studio(game="niuniu")
    alice = Bettor(studio, "alice")
    set_limit(alice, 900)
    studio.open()
    assert [alice.refusal(p1_double=stake) for stake in (301, 300, 100)] == [
        "LIMIT_REACHED",
        None,
        "LIMIT_REACHED",
    ]

    studio.result(NIUNIU)
    studio.open()
    assert [alice.refusal(p1_equal=900 + alice.net + more) for more in (1, 0)] == ["LIMIT_REACHED", None]


def test_an_open_bet_counts_against_a_loss_limit_however_long_it_is_held(studio, alice, clock):
    set_limit(alice, 1000)
    studio.open()
    alice.bet(player=1000)
    clock.advance(2 * DAY_S)
    studio.open()
    assert alice.refusal(player=100) == "LIMIT_REACHED"


@pytest.mark.parametrize(("period", "days"), [("day", 1), ("week", 7), ("month", 30)])
def test_a_bet_counts_for_the_whole_period_after_it(studio, alice, clock, period, days):
    set_limit(alice, 1000, period=period)
    studio.open()
    alice.bet(player=1000)
    studio.result(BANKER_SIX)
    clock.advance(days * DAY_S - 3)
    studio.open()
    assert alice.refusal(player=100) == "LIMIT_REACHED"

    clock.advance(1)
    assert alice.refusal(player=1000) is None


@pytest.mark.parametrize("looser", [5000, None])
def test_a_looser_limit_needs_24_hours_and_then_a_confirmation(studio, alice, clock, looser):
    set_limit(alice, 100)
    assert problem(alice.api.post("me/limits/confirm", DAILY_LOSS)) == (409, "NOTHING_TO_CONFIRM")
    [limit] = set_limit(alice, looser)
    assert (limit["amount"], limit["pending"]) == (
        100,
        {"amount": looser, "confirm_from": clock.stamp(DAY_S)},
    )

    clock.advance(DAY_S - 1)
    assert problem(alice.api.post("me/limits/confirm", DAILY_LOSS)) == (409, "COOLING_OFF")
    clock.advance(1)
    studio.open()
    assert alice.refusal(banker=200) == "LIMIT_REACHED"

    assert alice.api.post("me/limits/confirm", DAILY_LOSS).status_code == 200
    assert alice.refusal(banker=200) is None


def test_a_stricter_limit_holds_at_once_and_withdraws_the_request(alice):
    set_limit(alice, 1000)
    set_limit(alice, 5000)

    assert set_limit(alice, 500) == [DAILY_LOSS | {"amount": 500, "used": 0, "pending": None}]


def test_asking_for_more_starts_the_wait_again(alice, clock):
    set_limit(alice, 1000)
    set_limit(alice, 1001)
    clock.advance(DAY_S)
    set_limit(alice, 99_000)

    assert problem(alice.api.post("me/limits/confirm", DAILY_LOSS)) == (409, "COOLING_OFF")


def test_an_exclusion_stops_only_new_bets_and_cannot_be_shortened(studio, alice, operator, clock):
    studio.open()
    alice.bet(banker=1000)
    assert alice.api.post("me/exclusion", {"days": 7}).json()["excluded_until"] == clock.stamp(7 * DAY_S)
    assert alice.refusal(banker=100) == "PLAYER_EXCLUDED"

    sooner = {"excluded_until": clock.stamp(DAY_S)}
    assert problem(alice.api.post("me/exclusion", {"days": 6})) == (409, "EXCLUSION_IN_FORCE")
    assert problem(operator.patch("operator/players/alice", sooner)) == (409, "EXCLUSION_IN_FORCE")
    studio.result(BANKER_SIX)
    alice.withdraw(100_000)
    assert alice.balance == 950

    clock.advance(7 * DAY_S)
    studio.open()
    assert (alice.refusal(banker=100), alice.api.read("me/limits")["excluded_until"]) == (None, None)
