import pytest

from rounds import binding
from settlement.models import Currency, RefusedBet
from tests.support.api import problem
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE, TIE, Bettor, cards_of, result_of

pytestmark = pytest.mark.both_databases


def slip(studio, **stakes):
    return {"round": studio.round.pk, "bets": [{"spot": spot, "stake": n} for spot, n in stakes.items()]}


def test_a_table_shows_its_spots_its_latest_round_and_our_clock(studio, alice, clock):
    studio.open(seconds=20, lastInShoe=True, dealer={"id": "d7", "name": "Seven"})

    table = alice.api.read("tables/B001")

    assert alice.api.read("tables") == {"results": [table], "next": None}
    assert (table["game"], table["status"], table["dealer"]["name"]) == ("baccarat", "open", "Seven")
    assert table["server_time"] == clock.stamp()
    banker = {"spot": "banker", "pays": "0.95", "min": 100, "max": 1_000_000, "hold_multiple": 1}
    assert table["spots"][1].items() >= banker.items()
    assert table["round"] == {
        "id": studio.round.pk,
        "key": "B001-S1-1",
        "number": 1,
        "shoe": "S1",
        "status": "betting",
        "closes_at": clock.stamp(19),
        "last_in_shoe": True,
        "cards": {},
        "result": None,
        "rev": None,
        "disputed": False,
    }
    assert alice.api.read(f"rounds/{studio.round.pk}") == table["round"]


def test_limits_are_shown_and_held_in_the_players_currency(studio):
    Currency.objects.create(code="JPY", decimals=0, multiplier=150)
    yuki = Bettor(studio, "yuki", currency="JPY")
    studio.open()

    assert [yuki.api.read("tables/B001")["spots"][0][end] for end in ("min", "max")] == [150, 1_500_000]
    assert [yuki.refusal(player=stake) for stake in (149, 150)] == ["BELOW_MINIMUM", None]


def test_a_table_is_not_there_until_it_is_bound_or_once_it_is_unbound(make_studio):
    studio = make_studio(bind=False)
    alice = Bettor(studio, "alice")
    studio.open()
    of_the_table = ["tables/B001", "tables/B001/roads", "tables/B001/rounds"]
    routes = [*of_the_table, f"rounds/{studio.round.pk}"]
    assert {problem(alice.api.get(route)) for route in routes} == {(404, "NOT_FOUND")}

    studio.bind()
    assert {alice.api.get(route).status_code for route in routes} == {200}

    studio.result(BANKER_SIX)
    binding.unbind(studio.table, act=studio.act())
    assert {problem(alice.api.get(route)) for route in of_the_table} == {(404, "NOT_FOUND")}
    assert alice.api.read("tables")["results"] == []


@pytest.mark.parametrize("route", ["tables/%00", "tables/%00/roads", "rounds/" + "9" * 30, "me/", "nowhere"])
def test_what_cannot_exist_is_not_found(alice, route):
    assert problem(alice.api.get(route)) == (404, "NOT_FOUND")


def test_a_face_down_card_is_null_on_every_route_until_it_is_revealed(make_studio):
    studio = make_studio(game="niuniu", table="N001")
    api = Bettor(studio, "alice").api
    studio.open()
    studio.deal(NIUNIU, face_down=True)
    studio.reveal("P1")

    dealt = cards_of(NIUNIU, "niuniu")
    shown = {pos: card if pos.startswith(("F", "P1")) else None for pos, card in dealt.items()}
    assert api.read("tables")["results"][0]["round"]["cards"] == shown
    assert api.read("tables/N001/rounds")["results"][0]["cards"] == shown
    assert api.read(f"rounds/{studio.round.pk}")["cards"] == shown


def test_rounds_come_newest_first_and_roads_leave_out_the_held_and_cancelled(studio, alice):
    for end in (BANKER_SIX, None, result_of(TIE, winner="B"), PLAYER_NINE):
        studio.open()
        studio.result(end) if end else studio.cancel()

    pages = list(alice.api.pages("tables/B001/rounds?limit=3"))
    roads = alice.api.read("tables/B001/roads")

    assert [[(r["status"], r["result"] and r["result"]["winner"]) for r in page] for page in pages] == [
        [("settled", "P"), ("held", None), ("cancelled", None)],
        [("settled", "B")],
    ]
    assert [(bead["round"], bead["winner"]) for bead in roads["bead_plate"]] == [(1, "B"), (4, "P")]


def test_a_bet_is_open_until_its_round_is_settled(studio, alice, clock):
    studio.open()
    receipt = alice.bet(banker=1000, player=200)
    assert receipt["balance"] == 98_800
    assert receipt["bets"][0] | {"id": 0} == {
        "id": 0,
        "round": studio.round.pk,
        "spot": "banker",
        "stake": 1000,
        "held": 1000,
        "status": "open",
        "returned": None,
        "refund_reason": None,
        "placed_at": clock.stamp(),
    }
    assert alice.api.read("bets")["results"] == receipt["bets"][::-1]

    studio.result(BANKER_SIX)
    first = studio.round
    studio.open()
    alice.bet(tie=100)

    settled = alice.api.read(f"bets?round={first.pk}")["results"]
    assert [(bet["status"], bet["returned"]) for bet in settled] == [("lost", 0), ("won", 1950)]


def test_pages_of_bets_neither_skip_nor_repeat_those_placed_at_one_instant(studio, alice, clock):
    studio.open()
    for _ in range(3):
        alice.bet(banker=100, player=100, tie=100)
        clock.advance(1)

    listed = [bet["id"] for page in alice.api.pages("bets?limit=2") for bet in page]

    assert listed == [bet.pk for bet in reversed(alice.bets)]


def test_the_same_key_and_slip_give_the_first_answer_even_after_the_result(studio, alice):
    studio.open()
    first = alice.bet(key="k", banker=1000)
    studio.result(BANKER_SIX)

    assert alice.bet(key="k", banker=1000) == first
    assert alice.refusal(key="k", banker=1001) == "IDEMPOTENCY_CONFLICT"
    assert alice.net == 950


def test_a_key_belongs_to_one_player_and_one_route_and_a_refusal_does_not_use_it(
    studio, alice, bob, operator
):
    studio.open()
    assert operator.post("operator/players/alice/transfers", {"amount": 1}, key="k").status_code == 201
    assert alice.refusal(key="k", banker=1) == "BELOW_MINIMUM"

    assert (alice.refusal(key="k", banker=100), bob.refusal(key="k", player=200)) == (None, None)
    assert (alice.net, bob.net) == (-99, -200)


@pytest.mark.parametrize(
    ("stakes", "code"),
    [
        ({"dragon": 100}, "UNKNOWN_SPOT"),
        ({"tie": 99}, "BELOW_MINIMUM"),
        ({"tie": 501}, "ABOVE_MAXIMUM"),
        ({"perfect_pair": 100_000}, "TABLE_EXPOSURE"),
        ({"banker": 199_901}, "INSUFFICIENT_FUNDS"),
    ],
)
def test_one_bad_bet_refuses_the_whole_slip_and_staff_can_see_why(make_studio, stakes, code):
    studio = make_studio(tie__max="5.00", max_exposure="10000")
    alice = Bettor(studio, "alice", funds=200_000)
    studio.open()

    assert problem(alice.api.post("bets", slip(studio, player=100, **stakes), key="k")) == (422, code)
    assert (alice.net, alice.bets, RefusedBet.objects.get().code) == (0, [], code)


def test_the_maximum_is_on_a_players_total_however_it_is_split(make_studio):
    studio = make_studio(tie__max="5.00")
    alice = Bettor(studio, "alice")
    studio.open()
    twice = {"round": studio.round.pk, "bets": [{"spot": "tie", "stake": 300}] * 2}

    assert problem(alice.api.post("bets", twice, key="k")) == (422, "ABOVE_MAXIMUM")
    assert [alice.refusal(tie=stake) for stake in (300, 201, 200)] == [None, "ABOVE_MAXIMUM", None]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b"{", "not JSON"),
        (b"\xff", "UTF-8"),
        (b"[" * 50_000, "nested"),
        ([], "an object"),
        ({"bets": [{"spot": "tie", "stake": 100}]}, "round is required"),
        ({"round": "1", "bets": []}, "round must be an integer"),
        ({"round": 1, "bets": []}, "bets must be an array of 1 to 50"),
        ({"round": 1, "bets": [{"spot": "\0", "stake": 100}]}, "bets.0.spot"),
        ({"round": 1, "bets": [{"spot": "\ud800", "stake": 100}]}, "bets.0.spot"),
        *[
            (
                {"round": 1, "bets": [{"spot": "tie", "stake": stake}]},
                "bets.0.stake: stake must be an integer",
            )
            for stake in (0, -100, 100.5, "100", True, None, 10**30)
        ],
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_slip_is_told_the_field_and_the_rule(alice, body, named):
    response = alice.api.post("bets", body, key="k")

    assert problem(response) == (400, "INVALID_REQUEST")
    assert named in response.json()["detail"]
    assert RefusedBet.objects.get().code == "INVALID_REQUEST"


@pytest.mark.parametrize("key", [None, "", "k" * 256, "clé"])
def test_a_slip_needs_a_key(studio, alice, key):
    studio.open()

    assert problem(alice.api.post("bets", slip(studio, tie=100), key=key)) == (400, "INVALID_REQUEST")
    assert alice.net == 0


def test_a_bet_on_no_round_or_a_closed_one_is_refused(studio, alice):
    studio.open()
    studio.close()
    body = slip(studio, tie=100)

    assert problem(alice.api.post("bets", body, key="k")) == (409, "BETTING_CLOSED")
    assert problem(alice.api.post("bets", body | {"round": 2**53}, key="k")) == (404, "INVALID_REQUEST")


def test_binding_a_table_does_not_publish_the_shoes_that_it_rehearsed(make_studio):
    alice = Bettor(studio := make_studio(bind=False), "alice")
    studio.open()
    rehearsed = studio.round
    studio.new_shoe()
    studio.open()
    studio.bind()
    assert [alice.api.get(f"rounds/{each.pk}").status_code for each in (rehearsed, studio.round)] == [
        404,
        200,
    ]


def test_pays_are_the_tables_own_and_a_round_in_play_keeps_those_that_it_opened_with(make_studio, alice):
    bulls = make_studio(
        game="niuniu", table="N1", special_hands="on", p1_double__pays="0.9", p1_equal__enabled="no"
    )
    bulls.open()
    binding.configure(bulls.table, {"special_hands": "no"}, act=bulls.act())

    pays = alice.api.read("tables/N1/pays")

    assert (pays["special_hands"], pays["spots"][0]["spot"]) == (True, "p1_double")
    assert [(each["net"], each["returns"]) for each in pays["spots"][0]["endings"]] == [
        *[("4.5", "9.5"), ("2.7", "7.7"), ("1.8", "6.8"), ("0.9", "5.9")],
        *[("-1", "4"), ("-2", "3"), ("-3", "2"), ("-5", "0")],
    ]
    assert problem(alice.api.get("tables/N2/pays")) == (404, "NOT_FOUND")
