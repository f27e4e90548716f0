"""No bet is taken once a card is known."""

from datetime import timedelta

import pytest

from common.times import iso_time
from cutcard import pipeline
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE, Bettor, result_of

CLOSED = "BETTING_CLOSED"


def seconds_left(studio):
    return (studio.round.cutoff - studio.clock()).total_seconds()


@pytest.mark.both_databases
class TestCutoff:
    def test_it_is_the_margin_before_closes_at(self, studio, alice, clock):
        studio.open(20)
        clock.advance(18.999)
        assert alice.refusal(banker=100) is None
        clock.advance(0.001)
        assert alice.refusal(banker=100) == CLOSED

    @pytest.mark.parametrize(
        ("countdown", "data", "seconds", "term"),
        [
            (True, {"seconds": 30, "betSeconds": 10}, 29, "closes_at"),
            (True, {"closesAt": None, "betSeconds": 10}, 9, "bet_seconds"),
            (True, {"closesAt": None}, 19, "bet_seconds"),
            (False, {"seconds": 30, "betSeconds": 10}, 9, "bet_seconds"),
            (False, {"seconds": 30}, 19, "bet_seconds"),
            (True, {"seconds": 300}, 59, "max_bet_seconds"),
            (True, {"closesAt": "9999-12-31T23:59:59.999Z"}, 59, "max_bet_seconds"),
        ],
    )
    def test_the_earliest_term_sets_it(self, studio, countdown, data, seconds, term):
        studio.info(countdown=countdown)
        studio.open(**data)
        assert (seconds_left(studio), studio.round.cutoff_term) == (seconds, term)

    def test_a_table_has_its_own_margin_and_times(self, make_studio):
        studio = make_studio(margin_ms=250, bet_seconds=8)
        studio.open(closesAt=None)
        assert seconds_left(studio) == 7.75

    def test_the_timer_closes_the_round_for_players(self, studio):
        studio.open(20)
        studio.wait(19)
        assert (studio.round.status, studio.pushed[-1]["type"]) == ("closed", "round.close")

    def test_opening_again_updates_the_countdown(self, studio, alice, clock):
        studio.open(10)
        clock.advance(5)
        studio.send("round.open", {"closesAt": clock.stamp(30)})
        clock.advance(20)
        assert alice.refusal(banker=100) is None

    @pytest.mark.parametrize("stop", [lambda studio: studio.close(), lambda studio: studio.clock.advance(19)])
    def test_a_round_never_reopens(self, studio, alice, clock, stop):
        studio.open(20)
        stop(studio)
        studio.send("round.open", {"closesAt": clock.stamp(30)})
        assert (alice.refusal(banker=100), studio.round.status) == (CLOSED, "closed")

    @pytest.mark.parametrize("data", [{"betSeconds": 20}, {"closesAt": "0001-01-01T00:00:00.000Z"}])
    def test_a_backlog_that_is_resent_opens_nothing(self, studio, alice, clock, data):
        studio.number += 1
        ack = studio.send("round.open", data, ts=clock.stamp(-60))
        assert (ack["status"], ack["error"]["code"]) == ("accepted", "LATE_OPEN")
        assert alice.refusal(banker=100) == CLOSED

    def test_a_result_with_no_open_takes_no_bets(self, studio, alice, clock):
        studio.number += 1
        studio.result(BANKER_SIX)
        studio.send("round.open", {"closesAt": clock.stamp(20)})
        assert (alice.refusal(banker=100), studio.round.status) == (CLOSED, "settled")


STOPS = {
    "close": lambda studio: studio.close(),
    "card": lambda studio: studio.card("F", "7H"),
    "reveal": lambda studio: studio.reveal("P1"),
    "result": lambda studio: studio.result(NIUNIU),
    "correction": lambda studio: studio.correct(NIUNIU),
    "cancel": lambda studio: studio.cancel(),
    "the next open": lambda studio: studio.open(),
    "a later round's card": lambda studio: studio.card("F", "7H", round=9),
    "a new shoe": lambda studio: studio.new_shoe(),
    "a snapshot of a closed round": lambda studio: studio.snapshot("closed"),
    "a snapshot with its result": lambda studio: studio.snapshot("betting", [(studio.number, NIUNIU)]),
    "a pause": lambda studio: studio.send("table.status", {"status": "paused"}),
    "an invalid event": lambda studio: studio.card("F", "7X"),
    "an unsupported version": lambda studio: studio.close(v=2),
    "a gap": lambda studio: studio.send(
        "dealer.change", {"dealer": {"id": "1", "name": "A"}}, seq=90, prev=89
    ),
    "a conflict": lambda studio: studio.close(seq=1, prev=0),
    "no seq": lambda studio: studio.close(seq=None),
    "its key under an earlier number": lambda studio: studio.card("F", "7H", round=1, roundKey=studio.key),
    "its key under another shoe": lambda studio: studio.card("F", "7H", shoe="S9", roundKey=studio.key),
    "its number under another key": lambda studio: studio.card("F", "7H", roundKey="another"),
    "a later number under an old key": lambda studio: studio.card("F", "7H", round=3, roundKey="B001-S1-1"),
    "a new shoe under an old key": lambda studio: studio.card("F", "7H", shoe="S9", roundKey="B001-S1-1"),
    "a cancel in an unknown shoe": lambda studio: studio.cancel(shoe="S9"),
    "another game": lambda studio: studio.card("D", "7H", game="dragontiger"),
}


class TestGate:
    @pytest.mark.parametrize("stop", STOPS.values(), ids=STOPS)
    def test_an_ack_stops_betting_with_every_worker_down(self, make_studio, stop):
        studio = make_studio(game="niuniu")
        alice = Bettor(studio, "alice")
        studio.open()
        studio.open()
        round_ = studio.round
        assert alice.refusal(p1_equal=100) is None

        studio.workers_up = False
        stop(studio)
        assert alice.refusal(round_, p1_equal=100) == CLOSED

        studio.work()
        round_.refresh_from_db()
        assert (alice.refusal(round_, p1_equal=100), round_.status != "betting") == (CLOSED, True)

    @pytest.mark.both_databases
    def test_a_worker_that_is_behind_cannot_open_a_round_that_has_had_a_card(self, studio, alice, clock):
        studio.workers_up = False
        studio.open()
        studio.card("P1", "9H")
        studio.open()
        studio.send("round.open", {"closesAt": clock.stamp(20)}, round=1)
        pipeline.step(studio.source_table.pk, limit=1, now=clock())

        studio.number = 1
        assert (studio.round.status, alice.refusal(player=100)) == ("betting", CLOSED)

    @pytest.mark.parametrize("card", ["9H", "no card"])
    def test_an_open_that_is_resent_after_its_rounds_card_opens_nothing(self, studio, alice, clock, card):
        studio.number += 1
        lost = studio.event("round.open", {"closesAt": clock.stamp(20)})
        assert studio.card("P1", card)["status"] == "rejected"
        studio.correct(BANKER_SIX, shoe="S0")
        studio.post(lost)
        assert (alice.refusal(player=100), studio.notices) == (CLOSED, [])

    @pytest.mark.both_databases
    def test_a_rejected_open_can_be_sent_again(self, studio, alice, clock):
        assert studio.open(closesAt="soon")["status"] == "rejected"
        studio.send("round.open", {"closesAt": clock.stamp(20)})
        assert alice.refusal(player=100) is None

    @pytest.mark.parametrize(
        "bystander",
        [
            lambda studio: studio.result(BANKER_SIX, round=1, shoe="S1"),
            lambda studio: studio.close(round=1),
            lambda studio: studio.send("shoe.end", {"rounds": 1}, shoe="S1"),
            lambda studio: studio.send("something.new"),
            lambda studio: studio.send("dealer.change", {"dealer": {"id": "1", "name": "Ana"}}),
            lambda studio: studio.send("table.status", {"status": "open"}),
            lambda studio: studio.snapshot("betting", closesAt=studio.clock.stamp(30)),
        ],
    )
    def test_other_events_leave_betting_open(self, studio, alice, bystander):
        studio.open()
        studio.new_shoe()
        studio.open()
        studio.open()
        bystander(studio)
        assert alice.refusal(banker=100) is None

    @pytest.mark.both_databases
    def test_one_stream_does_not_stop_another(self, make_studio, studio, alice):
        other = make_studio(beside=studio, table="B002")
        studio.open()
        other.open()
        other.card("P1", "no card")
        assert alice.refusal(banker=100) is None

    @pytest.mark.both_databases
    def test_no_round_takes_bets_until_the_table_is_open_again(self, studio, alice):
        studio.send("table.status", {"status": "maintenance"})
        studio.open()
        studio.send("table.status", {"status": "open"})
        assert alice.refusal(banker=100) == CLOSED
        studio.open()
        assert alice.refusal(banker=100) is None


@pytest.mark.both_databases
class TestLateBets:
    @pytest.mark.parametrize("result", [BANKER_SIX, PLAYER_NINE])
    def test_a_bet_that_a_stopping_event_overtakes_is_refunded_whoever_wins(
        self, studio, alice, bob, clock, result
    ):
        studio.open()
        alice.bet(banker=1000)
        clock.advance(0.001)
        bob.bet(banker=1000)
        clock.advance(1)
        studio.send("round.close")
        studio.result(result)

        assert alice.bets[0].status in ("won", "lost")
        assert (bob.net, bob.bets[0].status, bob.bets[0].refund_reason) == (0, "refunded", "late")

    def test_a_delayed_close_counts_from_when_it_happened(self, studio, alice, clock):
        studio.open()
        closed_at = clock.stamp(5)
        clock.advance(8)
        alice.bet(banker=1000)
        studio.close(ts=closed_at)
        studio.result(BANKER_SIX)
        assert (alice.bets[0].refund_reason, studio.round.cutoff_term) == ("late", "stopping_event")

    @pytest.mark.parametrize("first", ["close", "open"])
    def test_the_earliest_stop_counts_though_a_later_one_came_first(self, studio, alice, clock, first):
        studio.open()
        dealt_at = clock.stamp(5)
        clock.advance(7)
        alice.bet(banker=1000)
        clock.advance(2)
        getattr(studio, first)()
        studio.card("P1", "2C", ts=dealt_at, round=1)
        studio.result(BANKER_SIX, round=1)
        assert (alice.net, alice.bets[0].refund_reason) == (0, "late")

    @pytest.mark.parametrize("label", [{"shoe": "S1"}, {"shoe": "S9"}, {"round": 9}])
    def test_a_card_with_the_rounds_key_counts_whatever_its_other_labels(self, studio, alice, clock, label):
        studio.open()
        studio.new_shoe()
        studio.open()
        dealt_at = clock.stamp(3)
        clock.advance(5)
        alice.bet(banker=1000)
        studio.card("P1", "2C", ts=dealt_at, roundKey=studio.key, **label)
        studio.result(BANKER_SIX)
        assert (alice.net, alice.bets[0].refund_reason) == (0, "late")

    def test_an_old_rounds_event_with_a_wrong_number_makes_no_bet_late(self, studio, alice, clock):
        studio.open()
        studio.open()
        alice.bet(banker=1000)
        studio.correct(PLAYER_NINE, round=3, roundKey="B001-S1-1", ts=clock.stamp(-60))
        studio.result(BANKER_SIX)
        assert (alice.net, studio.incidents) == (950, ["ROUND_KEY_REUSED"])

    @pytest.mark.parametrize(("dealt_after_s", "code"), [(5, "LATE_BETS_SETTLED"), (8.001, None)])
    def test_finance_is_asked_about_bets_that_prove_late_after_settlement(
        self, studio, alice, clock, dealt_after_s, code
    ):
        studio.open()
        dealt_at = clock.stamp(dealt_after_s)
        clock.advance(7)
        alice.bet(banker=1000)
        studio.result(BANKER_SIX)
        studio.card("P1", "2C", ts=dealt_at)
        assert (alice.net, studio.dispute and studio.dispute.code) == (950, code)

    def test_a_clock_that_jumps_back_after_the_close_makes_no_bet_late(self, studio, alice, clock):
        studio.open()
        alice.bet(banker=1000)
        studio.close()
        studio.result(BANKER_SIX, ts=clock.stamp(-3600))
        studio.send("round.open", round=2, ts=clock.stamp(-3600))
        assert (alice.net, studio.dispute) == (950, None)

    def test_a_cancelled_round_still_learns_its_cutoff_in_case_a_result_is_accepted(self, studio, clock):
        studio.open()
        dealt_at = clock()
        studio.cancel()
        studio.card("P1", "2C", ts=iso_time(dealt_at))
        assert studio.round.cutoff == dealt_at - timedelta(seconds=1)

    def test_a_close_dated_ahead_counts_from_its_arrival(self, studio, clock):
        studio.open()
        studio.close(ts=clock.stamp(500))
        assert studio.round.cutoff == clock() - timedelta(seconds=1)

    def test_it_stays_late_through_every_correction(self, make_studio):
        studio = make_studio(trust="trusted")
        alice = Bettor(studio, "alice")
        studio.open()
        alice.bet(player=1000)
        studio.send("round.result", {"rev": 1, "complete": True, "result": result_of(BANKER_SIX)})
        for change in (lambda: studio.correct(PLAYER_NINE), studio.cancel):
            change()
            assert (alice.net, alice.bets[0].refund_reason) == (0, "late")


@pytest.mark.both_databases
class TestClocks:
    def test_skew_is_the_quickest_of_the_last_twenty_heartbeats(self, studio):
        skews = [studio.heartbeat(seconds)["skewMs"] for seconds in (0.5, 0.2, *[0.9] * 20)]
        assert skews == [500, *[200] * 20, 900]

    def test_latency_is_the_newest_sample_less_the_skew(self, studio):
        studio.heartbeat(0.2)
        studio.heartbeat(0.9)
        studio.source.refresh_from_db()
        assert studio.source.latency_ms == 700

    @pytest.mark.parametrize("skew", [1.5, -1.5])
    def test_closes_at_is_read_on_our_clock(self, studio, skew):
        studio.heartbeat(skew)
        studio.open(20 - skew)
        assert seconds_left(studio) == 19

    def test_an_event_keeps_the_skew_that_it_arrived_under(self, studio):
        studio.heartbeat(1)
        studio.workers_up = False
        studio.open(20)
        studio.heartbeat(-1)
        studio.work()
        assert seconds_left(studio) == 20

    @pytest.mark.parametrize(
        ("skew", "refusal", "incidents"),
        [(2, None, []), (2.001, CLOSED, ["CLOCK_SKEW"]), (-3, None, ["CLOCK_SKEW"])],
    )
    def test_a_slow_clock_takes_no_bets(self, studio, alice, skew, refusal, incidents):
        studio.open()
        studio.heartbeat(skew)
        assert (alice.refusal(banker=100), studio.incidents) == (refusal, incidents)

    def test_a_window_stretched_by_skew_never_opens(self, studio, alice):
        studio.heartbeat(30)
        studio.open()
        studio.heartbeat(0)
        assert alice.refusal(banker=100) == CLOSED

    @pytest.mark.parametrize("workers_up", [True, False])
    def test_silence_stops_betting_for_good_and_bets_stand(self, studio, alice, workers_up):
        studio.heartbeat()
        studio.open(40)
        studio.workers_up = workers_up
        studio.wait(9.9)
        alice.bet(banker=1000)
        studio.wait(0.1)
        assert alice.refusal(banker=100) == CLOSED
        studio.heartbeat()
        assert alice.refusal(banker=100) == CLOSED

        studio.workers_up = True
        studio.result(BANKER_SIX)
        assert alice.net == 950

    def test_any_event_breaks_the_silence(self, studio, alice):
        studio.heartbeat()
        studio.open(40)
        for _ in range(3):
            studio.wait(9.7)
            studio.send("something.new")
            studio.wait(0.4)
            studio.send("something.new")
        assert alice.refusal(banker=100) is None

    def test_a_source_that_sends_no_heartbeats_is_never_silent(self, studio, alice):
        studio.open(40)
        studio.wait(30)
        assert alice.refusal(banker=100) is None
