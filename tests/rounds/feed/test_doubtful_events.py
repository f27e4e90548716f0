"""The gate fails closed, and only when it has to."""

import gzip
import json

import pytest

from rounds.feed import discovery, inbox
from rounds.feed.socket_session import SocketSession
from tests.support.studio import NIUNIU, result_of

CLOSED = "BETTING_CLOSED"
CARD = {"pos": "F", "card": "7H"}
BAD_CARD = {"pos": "F", "card": "7X"}
RESULT = {"rev": 1, "complete": True, "result": result_of(NIUNIU, "niuniu")}
CORRECTION = RESULT | {"rev": 2, "reason": "Misread"}
BAD_DEALER = {"dealer": {"id": "7", "name": "Ana", "photoUrl": "http://studio.example/ana.png"}}
NO_SEQ, OLD_SEQ, GAP = {"seq": None}, {"seq": 1, "prev": 0}, {"seq": 90, "prev": 89}


@pytest.fixture
def studio(make_studio, clock):
    """A niuniu table that has played round 1, and has been taking bets on round 2 for two seconds."""
    studio = make_studio(game="niuniu")
    studio.open()
    studio.close()
    studio.result(NIUNIU)
    clock.advance(5)
    studio.open()
    clock.advance(2)
    return studio


def send(studio, type, data=None, /, **envelope):
    """Send an event, and go on from the last one that was stored."""
    labels = {name: value for name, value in envelope.items() if name != "type"}
    studio.post(studio.event(type, data, **labels) | envelope)
    studio.seq = studio.source_table.inbox.last_seq


def post_refused(studio, body, content_type="application/json"):
    assert studio.http.post("/ingest/v1/events", body, content_type=content_type).status_code >= 400
    studio.seq = studio.source_table.inbox.last_seq


STOPS = {
    "a card under the last round's labels": ("card", CARD, {"round": 1}),
    "a card under the last round's key": ("card", CARD, {"roundKey": "B001-S1-1"}),
    "a card under an earlier number and a new key": ("card", CARD, {"round": 1, "roundKey": "new"}),
    "a reveal under the last round's labels": ("reveal", {"hands": ["B"]}, {"round": 1}),
    "a second close for the last round": ("round.close", {}, {"round": 1}),
    "a second result for the last round": ("round.result", RESULT, {"round": 1}),
    "a result for a round that never was": ("round.result", RESULT, {"round": 1, "roundKey": "new"}),
    "an unreadable card": ("card", BAD_CARD, {}),
    "an unreadable card under the last round's labels": ("card", BAD_CARD, {"round": 1}),
    "a card with no key": ("card", CARD, {"roundKey": None}),
    "a card with no type": ("card", CARD, {"type": None}),
    "a card with no table": ("card", CARD, {"table": None}),
    "a card with no table or key": ("card", CARD, {"table": "B 001", "roundKey": 7}),
    "a card with no seq": ("card", CARD, NO_SEQ),
    "a card with an old seq": ("card", CARD, OLD_SEQ),
    "a card after a gap": ("card", CARD, GAP),
    "a card of a later version": ("card", CARD, {"v": 2}),
    "a card of an unknown type": ("card.dealt", CARD, {}),
    "cards of an unknown type": ("deal", {"cards": ["7H"]}, {}),
    "a result of an unknown type": ("round.outcome", RESULT, {}),
    "a close in capitals": ("ROUND_CLOSE", {}, {}),
    "an unknown type of a later version": ("deal", {}, {"v": 2}),
    "a card under a harmless type": ("dealer.change", CARD, {}),
    "an unreadable close": ("round.close", {}, {"shoe": ""}),
    "an unreadable result": ("round.result", {"rev": 1}, {}),
    "an unreadable cancel": ("round.cancel", {"reason": "?"}, {}),
    "an unreadable open of the next round": ("round.open", {"betSeconds": 0}, {"round": 3}),
    "an unreadable new shoe": ("shoe.start", {"decks": 0}, {"shoe": "S2"}),
    "an unreadable snapshot": ("table.snapshot", {}, {}),
}


@pytest.mark.parametrize(("type", "data", "envelope"), STOPS.values(), ids=STOPS)
def test_what_may_be_a_card_stops_betting_at_its_ack_and_from_its_stamp(
    studio, alice, clock, type, data, envelope
):
    alice.bet(p1_equal=100)
    clock.advance(2)
    dealt_at = clock.stamp()
    clock.advance(0.3)
    alice.bet(p1_equal=100)
    clock.advance(3)
    studio.workers_up = False
    send(studio, type, data, ts=dealt_at, **envelope)
    assert alice.refusal(p1_equal=100) == CLOSED

    studio.send("round.open", {"closesAt": clock.stamp(20)})
    studio.workers_up = True
    studio.result(NIUNIU)
    assert [(bet.status, bet.refund_reason) for bet in alice.bets] == [("won", ""), ("refunded", "late")]


HARMLESS = {
    "a dealer with an http photo": ("dealer.change", BAD_DEALER, {}),
    "a dealer with no table": ("dealer.change", BAD_DEALER, {"table": None}),
    "a dealer with no seq": ("dealer.change", BAD_DEALER, NO_SEQ),
    "a dealer with an old seq": ("dealer.change", BAD_DEALER, OLD_SEQ),
    "a dealer of a later version": ("dealer.change", BAD_DEALER, {"v": 2}),
    "unreadable information": ("table.info", {"name": ""}, {}),
    "an open status with an unreadable reason": ("table.status", {"status": "open", "reason": 7}, {}),
    "an unreadable repeat of the open": ("round.open", {"lastInShoe": "no"}, {}),
    "an unreadable start of this shoe": ("shoe.start", {"decks": 0}, {}),
    "a heartbeat among the events": ("heartbeat", {}, {"table": None}),
    "an unknown type with an old seq": ("table.lighting", {}, OLD_SEQ),
    "an unknown type whose result is no round's": ("camera.test", {"result": "ok"}, {}),
    "an unknown type that counts cards": ("shoe.level", {"cards": 312}, {}),
    "a card of a table with an invalid name": ("card", CARD, {"table": "Table 7", "roundKey": "7-1"}),
    "a card of a table with a number for a name": ("card", CARD, {"table": 7, "roundKey": "7-1"}),
    "a correction of the last round": ("round.correct", CORRECTION, {"round": 1}),
    "an unreadable correction of the last round": ("round.correct", RESULT, {"round": 1}),
    "a cancel of the last round": ("round.cancel", {"reason": "other"}, {"round": 1}),
    "an unreadable cancel of the last round": ("round.cancel", {"reason": "?"}, {"round": 1}),
}


@pytest.mark.parametrize(("type", "data", "envelope"), HARMLESS.values(), ids=HARMLESS)
def test_what_is_plainly_no_card_close_or_result_leaves_betting_open(studio, alice, type, data, envelope):
    alice.bet(p1_equal=100)
    send(studio, type, data, **envelope)
    alice.bet(p1_equal=100)
    studio.result(NIUNIU)
    assert [bet.status for bet in alice.bets] == ["won", "won"]


@pytest.mark.parametrize(
    ("type", "data", "envelope", "refusal"),
    [
        ("card", CARD, {}, CLOSED),
        ("card", BAD_CARD, {}, CLOSED),
        ("card", CARD, OLD_SEQ, CLOSED),
        ("round.result", RESULT, {}, None),
        ("round.close", {}, OLD_SEQ, None),
    ],
)
def test_the_last_rounds_event_from_its_own_time_makes_no_bet_late(
    studio, alice, clock, type, data, envelope, refusal
):
    alice.bet(p1_equal=100)
    send(studio, type, data, round=1, ts=clock.stamp(-8), **envelope)
    assert alice.refusal(p1_equal=100) == refusal
    studio.result(NIUNIU)
    assert alice.bets[0].status == "won"


def test_a_card_that_comes_twice_stops_nothing_the_second_time(studio, alice):
    studio.post(card := studio.event("card", CARD))
    studio.open()
    assert (studio.post(card)[0]["status"], alice.refusal(p1_equal=100)) == ("duplicate", None)


def test_a_result_with_this_rounds_number_is_not_taken_for_the_last_rounds(studio, alice):
    studio.open()
    studio.result(NIUNIU, roundKey="B001-S1-2")
    assert alice.refusal(p1_equal=100) == CLOSED


def test_a_face_down_card_that_may_be_this_rounds_is_not_turned_up_with_the_last_round(studio, alice):
    studio.close()
    last = studio.round
    studio.open()
    studio.card("B-1", "9D", face_down=True, round=2)
    studio.stop("reveal", {"hands": ["B"]}, round=2)
    assert "9D" not in str([studio.pushed, alice.api.read(f"rounds/{last.pk}")])
    studio.number = 2
    studio.result(NIUNIU)
    assert studio.round.status == "settled"


def test_admins_learn_why_an_accepted_event_stopped_betting(studio):
    studio.card("F", "7H", round=1)
    assert studio.incidents == ["BETTING_STOPPED"]


@pytest.mark.parametrize(
    ("ts", "statuses"),
    [
        (lambda clock: "noon", ["won", "won", "refunded"]),
        (lambda clock: clock.stamp(-3).removesuffix("Z"), ["won", "refunded", "refunded"]),
        (lambda clock: clock.stamp(-5 * 3600).removesuffix("Z"), ["won", "won", "refunded"]),
    ],
    ids=["no time", "UTC with no zone", "local time with no zone"],
)
def test_a_card_whose_stamp_cannot_be_believed_counts_from_its_arrival(studio, alice, clock, ts, statuses):
    for seconds in (3, 2, 0.5):
        alice.bet(p1_equal=100)
        clock.advance(seconds)
    send(studio, "card", CARD, ts=ts(clock))
    studio.result(NIUNIU)
    assert [bet.status for bet in alice.bets] == statuses


@pytest.mark.parametrize(
    ("settled", "fate"), [(False, ("refunded", None)), (True, ("won", "LATE_BETS_SETTLED"))]
)
def test_an_unreadable_card_counts_against_the_earlier_round_that_it_names(
    studio, alice, clock, settled, fate
):
    dealt_at = clock.stamp()
    alice.bet(p1_equal=100)
    studio.result(NIUNIU) if settled else studio.close()
    studio.open()
    send(studio, "card", BAD_CARD, round=2, ts=dealt_at)
    studio.number = 2
    studio.result(NIUNIU)
    assert (alice.bets[0].status, studio.dispute and studio.dispute.code) == fate


class TestEventsThatAreNotStored:
    def test_the_cutoff_moves_though_no_event_follows(self, studio, clock):
        send(studio, "card", CARD, **GAP)
        assert (clock() - studio.round.cutoff).total_seconds() == 1

    def test_its_time_counts_when_a_snapshot_bridges_the_gap(self, studio, alice, clock):
        dealt_at = clock.stamp()
        alice.bet(p1_equal=100)
        studio.close()
        studio.workers_up = False
        send(studio, "card", CARD, ts=dealt_at, **GAP)
        studio.snapshot("closed", lost=90)
        studio.workers_up = True
        studio.result(NIUNIU)
        assert alice.bets[0].refund_reason == "late"

    def test_it_does_not_stand_in_for_a_close_that_was_lost(self, studio, alice, clock):
        alice.bet(p1_equal=100)
        clock.advance(5)
        send(studio, "card", CARD, **GAP)
        send(studio, "table.lighting")
        studio.snapshot("closed", lost=90)
        assert studio.dispute.code == "CUTOFF_UNKNOWN"

    def test_an_open_from_before_a_mislabelled_card_opens_nothing(self, studio, alice, clock):
        studio.result(NIUNIU)
        studio.number += 1
        lost = studio.event("round.open", {"closesAt": clock.stamp(20)})
        clock.advance(2)
        card = studio.event("card", CARD, round=2)
        studio.post(card, lost)
        assert alice.refusal(p1_equal=100) == CLOSED
        studio.post(card)
        studio.open()
        assert alice.refusal(p1_equal=100) is None


def test_an_unreadable_snapshot_does_not_stand_in_for_a_close_that_was_lost(studio, alice):
    alice.bet(p1_equal=100)
    studio.snapshot("dealing", gap=True)
    studio.snapshot("closed", gap=True)
    assert studio.dispute.code == "CUTOFF_UNKNOWN"


@pytest.mark.both_databases
@pytest.mark.parametrize(("key", "elsewhere"), [("B001-S1-2", None), ("unknown", CLOSED)])
def test_a_card_with_no_table_stops_the_table_of_its_key_or_else_all(
    studio, make_studio, alice, key, elsewhere
):
    other, rival = make_studio(beside=studio, table="B002"), make_studio(table="C001")
    other.open()
    rival.open()
    send(studio, "card", CARD, table=None, roundKey=key)
    refusals = [alice.refusal(p1_equal=100), *(alice.refusal(each.round, tie=100) for each in (other, rival))]
    assert refusals == [CLOSED, elsewhere, None]


BROKEN = {
    "too large": lambda event: json.dumps(event | {"photo": "x" * 140_000}),
    "too deep": lambda event: json.dumps(event)[:-1] + ', "x": ' + "[" * 5000 + "]" * 5000 + "}",
    "too many": lambda event: json.dumps([event] * 501),
    "cut short": lambda event: json.dumps(event)[:-1],
    "with a NaN": lambda event: json.dumps(event | {"confidence": float("nan")}),
    "beside too many tables": lambda event: json.dumps(
        [event, event | {"table": "new", "type": "table.info", "data": {}}]
    ),
}


class TestRefusedRequests:
    @pytest.fixture(autouse=True)
    def few_tables(self, monkeypatch):
        monkeypatch.setattr(discovery, "MAX_SOURCE_TABLES", 2)

    @pytest.mark.parametrize("broken", BROKEN.values(), ids=BROKEN)
    def test_only_a_card_in_one_stops_betting_and_only_at_its_table(
        self, studio, make_studio, alice, clock, broken
    ):
        other = make_studio(beside=studio, table="B002")
        other.open()
        post_refused(studio, broken(studio.event("dealer.change", BAD_DEALER)))
        card = studio.event("card", CARD)
        alice.bet(p1_equal=100)
        clock.advance(3)
        post_refused(studio, broken(card))
        assert (alice.refusal(p1_equal=100), alice.refusal(other.round, tie=100)) == (CLOSED, None)
        studio.result(NIUNIU)
        assert (alice.bets[0].refund_reason, studio.incidents) == ("late", ["BETTING_STOPPED"])

    @pytest.mark.parametrize(
        ("body", "refusal"), [(b"ping", None), (b"", None), (gzip.compress(b"{}", mtime=0), CLOSED)]
    )
    def test_one_that_names_no_table_stops_all_if_it_could_hold_an_event(self, studio, alice, body, refusal):
        post_refused(studio, body)
        assert alice.refusal(p1_equal=100) == refusal

    def test_one_bad_line_does_not_hide_the_card_on_another(self, studio, alice):
        post_refused(studio, f"oops\n{json.dumps(studio.event('card', CARD))}", "application/x-ndjson")
        assert alice.refusal(p1_equal=100) == CLOSED

    def test_the_socket_does_the_same(self, studio, alice, clock):
        message = BROKEN["cut short"](studio.event("card", CARD)).encode()
        [reply] = SocketSession(studio.token, clock()).answer([message], clock())
        assert (reply["code"], alice.refusal(p1_equal=100)) == ("INVALID_JSON", CLOSED)


def test_a_round_stays_shut_through_a_restart(studio, alice, clock):
    dealt_at = clock.stamp()
    alice.bet(p1_equal=100)
    studio.close()
    send(studio, "card", CARD, ts=dealt_at, **OLD_SEQ)
    inbox.restart(studio.source_table.pk, act=studio.act())
    studio.seq = 0
    studio.send("round.open", {"closesAt": clock.stamp(20)})
    assert alice.refusal(p1_equal=100) == CLOSED
    studio.result(NIUNIU)
    assert alice.bets[0].refund_reason == "late"
