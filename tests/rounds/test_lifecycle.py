"""What each event does, as a player sees it."""

import pytest

from rounds import lifecycle
from rounds.feed import inbox
from tests.support.events import DEALER, VIDEO
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE, TIE, Bettor, cards_of, result_of

SUMMARY = {"player": 5, "banker": 6, "winner": "B", "playerPair": False, "bankerPair": False}


def table(player):
    return player.api.read(f"tables/{player.studio.name}")


def beads(player):
    roads = player.api.read(f"tables/{player.studio.name}/roads")
    return [(cell["round"], cell["winner"]) for cell in roads["bead_plate"]]


def play(studio, *deals):
    for deal in deals:
        studio.open()
        studio.result(deal)


def fates(player):
    return {bet.spot: (bet.status, bet.returned) for bet in player.bets}


class TestTheTable:
    def test_info_fills_the_directory_and_can_come_again(self, studio, alice):
        studio.info(name="Emerald", dealer=DEALER, video=[VIDEO, VIDEO | {"url": "javascript:alert(1)"}])
        shown = table(alice)
        assert (shown["name"], shown["status"], shown["dealer"]["photo_url"]) == (
            "Emerald",
            "open",
            DEALER["photoUrl"],
        )
        assert shown["video"] == [VIDEO, VIDEO | {"url": None}]

    def test_the_dealer_changes_by_an_event_or_with_a_round(self, studio, alice):
        studio.send("dealer.change", {"dealer": DEALER})
        assert (studio.pushed[-1]["type"], table(alice)["dealer"]["name"]) == ("dealer.change", "Ana")
        studio.open(dealer={"id": "8", "name": "Ben"}, lastInShoe=True)
        assert (table(alice)["dealer"]["name"], table(alice)["round"]["last_in_shoe"]) == ("Ben", True)

    def test_another_games_event_is_an_incident_and_moves_no_money(self, studio, alice):
        studio.open()
        alice.bet(banker=1000)
        studio.result(result_of("KH 9S", "dragontiger"), game="dragontiger")
        assert (studio.incidents, studio.notices, alice.bets[0].status) == (["GAME_MISMATCH"],) * 2 + (
            "open",
        )


class TestShoes:
    def test_a_new_shoe_clears_the_roads_and_players_are_told(self, studio, alice):
        play(studio, BANKER_SIX)
        studio.new_shoe()
        assert (beads(alice), studio.pushed[-1]["type"], table(alice)["shoe"]) == ([], "shoe.start", "S2")

    def test_a_round_that_names_a_new_shoe_starts_it(self, studio, alice):
        play(studio, BANKER_SIX)
        studio.shoe, studio.number = "S2", 0
        play(studio, TIE)
        assert beads(alice) == [(1, "T")]

    def test_a_late_result_for_an_old_shoe_changes_that_round_alone(self, studio, alice):
        studio.open()
        alice.bet(banker=1000)
        studio.clock.advance(2)
        studio.new_shoe()
        studio.open()
        studio.result(BANKER_SIX, shoe="S1")
        assert (alice.net, beads(alice), alice.refusal(banker=100)) == (950, [], None)

    def test_a_shoe_that_is_started_again_after_another_is_an_incident(self, studio, alice):
        for shoe in ("S1", "S1", "S2", "S1"):
            studio.new_shoe(shoe)
        assert (studio.incidents, table(alice)["shoe"]) == (["SHOE_REUSED"], "S2")

    @pytest.mark.parametrize(("rounds", "incidents"), [(2, []), (3, ["SHOE_COUNT_MISMATCH"])])
    def test_the_count_at_its_end_is_checked(self, studio, rounds, incidents):
        play(studio, BANKER_SIX, TIE)
        studio.send("shoe.end", {"rounds": rounds})
        assert (studio.incidents, studio.pushed[-1]["type"]) == (incidents, "shoe.end")


class TestRounds:
    def test_a_later_card_at_a_position_mends_a_misread(self, studio, alice):
        studio.open()
        studio.card("P1", "KS")
        assert (studio.pushed[-1]["data"]["pos"], table(alice)["round"]["cards"]) == ("P1", {"P1": "KS"})
        studio.deal(BANKER_SIX)
        studio.result(BANKER_SIX)
        assert (studio.round.status, studio.incidents) == ("settled", [])

    def test_a_first_result_against_the_cards_that_players_saw_is_held_and_the_source_told(self, studio):
        studio.open()
        studio.card("P1", "KS")
        assert "error" not in studio.result(BANKER_SIX)
        assert (studio.round.status, studio.notices) == ("held", ["RESULT_INCONSISTENT"])
        studio.correct(BANKER_SIX)
        assert studio.round.status == "settled"

    def test_cards_without_end_are_cut_off(self, studio, monkeypatch):
        monkeypatch.setattr(lifecycle, "MAX_CARD_EVENTS", 4)
        studio.open()
        studio.deal(BANKER_SIX)
        assert (len(studio.round.dealt), studio.notices) == (4, ["TOO_MANY_CARDS"])

    def test_a_key_that_returns_with_another_round_moves_no_money(self, studio, alice):
        studio.open()
        alice.bet(banker=1000)
        studio.result(BANKER_SIX, round=2, roundKey=studio.key)
        assert (studio.incidents, alice.bets[0].status) == (["ROUND_KEY_REUSED"], "open")

    def test_a_misdeal_can_be_played_again_under_its_number(self, studio, alice, clock):
        studio.open()
        studio.cancel()
        studio.send("round.open", {"closesAt": clock.stamp(20)}, roundKey="again")
        alice.bet(studio.source_table.rounds.get(key="again"), banker=1000)
        studio.result(BANKER_SIX, roundKey="again")
        assert (alice.net, beads(alice)) == (950, [(1, "B")])

    def test_an_open_that_comes_after_a_later_round_takes_no_bets(self, studio, alice):
        studio.number = 5
        studio.open()
        studio.number = 1
        studio.open()
        assert (alice.refusal(banker=100), studio.notices) == ("BETTING_CLOSED", ["ROUND_OUT_OF_ORDER"])

    @pytest.mark.parametrize(
        "labels",
        [
            {"round": 3, "roundKey": "B001-S1-3"},
            {"round": 9, "roundKey": "B001-S2-1"},
            {"shoe": "S3", "roundKey": "B001-S2-1"},
            {"shoe": "S3", "roundKey": "B001-S1-3"},
            {"shoe": "S3", "round": 70},
        ],
    )
    def test_one_misplaced_correction_leaves_this_shoe_and_the_next_taking_bets(self, studio, alice, labels):
        play(studio, TIE, TIE, TIE)
        studio.new_shoe()
        play(studio, TIE)
        studio.correct(PLAYER_NINE, **labels)
        for shoe in ("S2", "S3"):
            studio.open()
            assert (alice.refusal(banker=100), table(alice)["shoe"]) == (None, shoe)
            studio.new_shoe()

    def test_a_cancel_for_a_shoe_before_we_listened_does_not_start_it(self, studio, alice):
        play(studio, TIE)
        studio.cancel(shoe="S0", round=70)
        studio.open()
        assert (alice.refusal(banker=100), table(alice)["shoe"]) == (None, "S1")

    def test_a_key_that_made_no_round_and_returns_with_an_unknown_shoe_is_an_incident(self, studio):
        studio.number += 1
        studio.card("D", "7H", game="dragontiger")
        studio.close(shoe="S9", roundKey=studio.key)
        assert studio.incidents == ["GAME_MISMATCH", "ROUND_KEY_REUSED"]

    @pytest.mark.parametrize("slip", [{"round": 120}, {"shoe": "S9"}])
    def test_a_restart_frees_a_table_from_a_round_that_never_was(self, studio, alice, slip):
        play(studio, TIE)
        studio.close(**slip)
        studio.open()
        assert alice.refusal(banker=100) == "BETTING_CLOSED"
        inbox.restart(studio.source_table.pk, act=studio.act())
        studio.open()
        assert (alice.refusal(banker=100), table(alice)["shoe"]) == (None, "S1")

    def test_old_events_that_are_resent_after_a_restart_change_nothing(self, studio, alice, clock):
        long_ago = clock.stamp()
        play(studio, TIE)
        studio.new_shoe()
        studio.open()
        alice.bet(banker=1000)
        studio.close()
        inbox.restart(studio.source_table.pk, act=studio.act())
        studio.send("round.open", shoe="S1", round=9, ts=long_ago)
        for shoe in ("S1", "S2"):
            studio.send("shoe.start", shoe=shoe, ts=long_ago)
        studio.result(BANKER_SIX)
        assert (alice.net, table(alice)["shoe"]) == (950, "S2")
        studio.open()
        assert alice.refusal(banker=100) is None

    def test_no_round_opens_again_after_a_restart(self, studio, alice, clock):
        studio.open()
        studio.card("P1", "9H")
        inbox.restart(studio.source_table.pk, act=studio.act())
        studio.workers_up = False
        studio.send("round.open", {"closesAt": clock.stamp(20)})
        assert studio.source_table.inbox.open_position is None


class TestRevisions:
    @pytest.mark.parametrize(("again", "notices"), [(BANKER_SIX, []), (PLAYER_NINE, ["REVISION_CONFLICT"])])
    def test_a_second_result_changes_nothing(self, make_studio, again, notices):
        alice = Bettor(studio := make_studio(trust="trusted"), "alice")
        studio.open()
        alice.bet(banker=1000)
        studio.result(BANKER_SIX)
        studio.result(again)
        assert (alice.net, beads(alice), studio.notices, studio.incidents) == (
            950,
            [(1, "B")],
            notices,
            notices,
        )

    def test_a_rev_may_skip_a_number_and_a_lower_one_then_changes_nothing(self, studio, alice):
        play(studio, BANKER_SIX)
        studio.correct(TIE, rev=4)
        studio.correct(PLAYER_NINE, rev=3)
        studio.correct(PLAYER_NINE, rev=4)
        assert (beads(alice), table(alice)["round"]["rev"]) == ([(1, "T")], 4)
        assert studio.notices == ["CORRECTION_APPLIED", "REVISION_STALE", "REVISION_CONFLICT"]

    def test_roads_are_redrawn_by_a_correction_and_leave_out_cancelled_and_held_rounds(self, studio, alice):
        play(studio, BANKER_SIX, BANKER_SIX, TIE, result_of(TIE, winner="B"), BANKER_SIX)
        studio.correct(PLAYER_NINE, round=2)
        studio.cancel(round=3)
        roads = alice.api.read("tables/B001/roads")
        assert [(cell["col"], cell["winner"]) for cell in roads["big_road"]] == [(0, "B"), (1, "P"), (2, "B")]
        assert (roads["counts"], len(roads["big_eye_boy"])) == ({"B": 2, "P": 1, "T": 0}, 1)


class TestSnapshots:
    def test_it_rebuilds_the_state_and_the_shoes_roads(self, studio, alice):
        play(studio, BANKER_SIX)
        studio.snapshot(history=[(3, SUMMARY), (1, TIE), (2, PLAYER_NINE)], lost=9, status="maintenance")
        assert (beads(alice), table(alice)["status"]) == ([(1, "T"), (2, "P"), (3, "B")], "maintenance")
        studio.snapshot(history=[(1, PLAYER_NINE)], shoe="S2")
        assert (beads(alice), table(alice)["shoe"]) == ([(1, "P")], "S2")

    @pytest.mark.parametrize(
        ("phase", "closes_in", "refusal"),
        [
            ("betting", 20, None),
            ("betting", 2, "BETTING_CLOSED"),
            ("betting", None, "BETTING_CLOSED"),
            ("closed", 20, "BETTING_CLOSED"),
        ],
    )
    def test_it_opens_betting_only_on_a_new_round_with_time_ahead(
        self, studio, alice, clock, phase, closes_in, refusal
    ):
        studio.number = 7
        studio.snapshot(phase, closesAt=closes_in and clock.stamp(closes_in))
        assert alice.refusal(banker=100) == refusal

    def test_it_never_reopens_a_round(self, studio, alice, clock):
        studio.open()
        studio.close()
        studio.snapshot("betting", closesAt=clock.stamp(20))
        assert alice.refusal(banker=100) == "BETTING_CLOSED"

    def test_the_same_history_again_changes_nothing(self, studio, alice):
        studio.open()
        alice.bet(banker=1000)
        studio.result(BANKER_SIX)
        for result in (BANKER_SIX, SUMMARY):
            studio.snapshot(history=[(1, result)])
        assert (studio.round.revisions.count(), studio.incidents) == (1, [])


class TestIncompleteResults:
    @pytest.mark.parametrize(
        ("known", "dealt", "big", "perfect_pair"),
        [
            ({}, "", ("refunded", 100), ("refunded", 100)),
            ({"cardCount": 5}, "", ("won", 154), ("refunded", 100)),
            ({}, BANKER_SIX, ("won", 154), ("lost", 0)),
        ],
    )
    def test_baccarat_refunds_the_spots_whose_facts_are_missing(
        self, studio, alice, known, dealt, big, perfect_pair
    ):
        studio.open()
        alice.bet(banker=100, big=100, perfect_pair=100)
        studio.deal(dealt)
        studio.result(SUMMARY | known, complete=False)
        assert fates(alice) == {"banker": ("won", 195), "big": big, "perfect_pair": perfect_pair}

    def test_dragon_tiger_uses_the_card_that_came_and_refunds_the_other_side(self, make_studio):
        alice = Bettor(studio := make_studio(game="dragontiger"), "alice")
        studio.open()
        alice.bet(dragon=100, dragon_big=100, tiger_big=100, suited_tie=100)
        studio.card("D", "KH")
        studio.result({"winner": "D"}, complete=False)
        won, refunded = ("won", 200), ("refunded", 100)
        assert fates(alice) == {
            "dragon": won,
            "dragon_big": won,
            "tiger_big": refunded,
            "suited_tie": refunded,
        }

    @pytest.mark.parametrize(
        ("hands", "dealt", "p1", "p2"),
        [
            (None, False, ("refunded", 300), ("refunded", 300)),
            ({"P1": 9}, False, ("won", 490), ("refunded", 300)),
            (None, True, ("won", 490), ("lost", 100)),
        ],
    )
    def test_a_niuniu_double_needs_the_winning_hand(self, make_studio, hands, dealt, p1, p2):
        alice = Bettor(studio := make_studio(game="niuniu"), "alice")
        studio.open()
        alice.bet(p1_equal=100, p1_double=100, p2_double=100)
        if dealt:
            studio.deal(NIUNIU, face_down=True)
        studio.result({"winners": {"P1": "P", "P2": "B", "P3": "P"}, "hands": hands}, complete=False)
        assert fates(alice) == {"p1_equal": ("won", 195), "p1_double": p1, "p2_double": p2}


class TestNiuniu:
    @pytest.fixture
    def studio(self, make_studio):
        return make_studio(game="niuniu")

    def test_hands_turn_up_as_revealed_and_the_result_turns_the_rest_in_order(self, studio, alice):
        studio.open()
        studio.deal(NIUNIU, face_down=True)
        studio.reveal("P2")
        shown = table(alice)["round"]["cards"]
        assert (len(shown), {pos.split("-")[0] for pos in shown if shown[pos]}) == (21, {"F", "P2"})
        studio.result(NIUNIU)
        last = [(message["type"], message["data"].get("hands")) for message in studio.pushed[-4:]]
        assert last == [("reveal", ["P1"]), ("reveal", ["P3"]), ("reveal", ["B"]), ("round.result", None)]
        assert table(alice)["round"]["cards"] == cards_of(NIUNIU, "niuniu")
        [row] = alice.api.read("tables/B001/roads")["rounds"]
        assert (row["round"], row["hands"]) == (1, {"B": 8, "P1": 9, "P2": 3, "P3": 10})

    def test_a_reveal_of_a_hand_half_dealt_turns_only_the_cards_that_are_there(self, studio, alice):
        studio.open()
        studio.card("P2-1", "2D", face_down=True)
        studio.reveal("P2")
        studio.card("P2-2", "8S", face_down=True)
        assert table(alice)["round"]["cards"] == {"P2-1": "2D", "P2-2": None}

    @pytest.mark.parametrize("order", [["P2-1", "F"], ["F", "P1-1"], ["F", "P2-1", "P2-1"]])
    def test_a_deal_out_of_turn_makes_the_result_inconsistent(self, studio, order):
        studio.open()
        for pos in order:
            studio.card(pos, cards_of(NIUNIU, "niuniu")[pos])
        studio.result(NIUNIU)
        assert (studio.round.status, studio.notices) == ("held", ["RESULT_INCONSISTENT"])
