"""A shoe that deals a card more often than its decks hold."""

import json
from collections import Counter, defaultdict
from datetime import UTC, datetime

import pytest

from cutcard.management.commands.check import as_json
from cutcard.management.log_check import LogCheck
from cutcard.simulator.faults import Fault
from cutcard.simulator.script import Script
from rounds import shoe_cards
from rounds.games import GAMES
from rounds.models import Notice, Shoe
from settlement.disputes import choices, decisions
from tests.support.back_office import text_of
from tests.support.studio import NIUNIU

START = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.fixture
def studio(make_studio):
    studio = make_studio(game="dragontiger")
    studio.info(decks=1)
    return studio


def play(studio, *deals):
    for deal in deals:
        studio.open()
        studio.deal(deal)
        studio.result(deal)


def accusations():
    notices = Notice.objects.filter(code="SHOE_OVERDRAWN").order_by("pk")
    return [message.partition(": ")[2] for message in notices.values_list("message", flat=True)]


@pytest.mark.both_databases
def test_one_card_too_many_is_reported_once_and_changes_no_money(studio, alice):
    play(studio, "AS 2S", "3S 4S")
    assert studio.incidents == []
    studio.open()
    alice.bet(dragon=1000)
    studio.result("KS AS")
    assert list(Notice.objects.values_list("seq", "code", "message")) == [
        (studio.seq, "SHOE_OVERDRAWN", "Shoe S1 holds 1 of each card, and has dealt more: AS 2 times.")
    ]
    assert (alice.net, studio.dispute, studio.incidents) == (1000, None, ["SHOE_OVERDRAWN"])

    play(studio, "AS 5S", "6S 6S")
    studio.new_shoe()
    play(studio, "AS 2S")
    assert accusations() == ["AS 2 times.", "6S 2 times."]
    told = json.dumps([studio.pushed, alice.pushed]) + alice.api.get("tables/B001").text
    assert "overdrawn" not in told.lower()
    assert "decks" not in told


def test_a_shoe_of_unknown_decks_and_a_game_with_no_shoe_are_not_counted(make_studio):
    play(make_studio(game="dragontiger"), *["AS AS"] * 5)
    niuniu = make_studio(game="niuniu", table="N001")
    niuniu.info(decks=1)
    play(niuniu, NIUNIU, NIUNIU)
    assert accusations() == []


def test_a_misread_card_counts_only_until_it_is_corrected_even_if_that_waits_for_finance(studio, alice):
    play(studio, "AS 2S")
    studio.open()
    studio.card("D", "AS")
    studio.deal("3S 4S")
    studio.result("3S 4S")
    studio.open()
    alice.bet(dragon=1000)
    studio.result("KS 5S")
    studio.correct("5H 6S")
    assert studio.dispute
    play(studio, "KS 5S")
    assert accusations() == []

    studio.correct("KS AS")
    assert accusations() == ["AS 2 times."]
    studio.correct("KS 5S")
    assert Shoe.objects.get().overdrawn is None


def test_finances_decision_counts_at_once(studio, alice, django_user_model):
    play(studio, "AS 2S")
    studio.open()
    alice.bet(dragon=1000)
    studio.result("KS 5S")
    studio.correct("AS 5S")
    assert Shoe.objects.get().overdrawn == ["AS"]
    act = studio.act(django_user_model.objects.create(username="fay"), reason="It was a king.")
    decisions.decide(studio.dispute, choice="keep", basis=choices.basis(studio.round), act=act)
    assert Shoe.objects.get().overdrawn is None


def test_the_cards_of_cancelled_rounds_and_of_a_snapshot_count_once_each(studio):
    studio.open()
    studio.card("D", "AS")
    studio.cancel()
    studio.open()
    studio.result("2S 3S")
    studio.cancel()
    play(studio, "4S 5S")
    history = [(3, "4S 5S"), (4, "6S 7S")]
    studio.snapshot(history=history, lost=3)
    studio.snapshot(history=history)
    assert accusations() == []
    studio.snapshot(history=[*history, (5, "AS 2S"), (6, "7S 8S")], lost=3)
    assert accusations() == ["AS 2 times, 2S 2 times, 7S 2 times."]


def test_a_face_down_card_is_not_counted_while_its_round_is_in_play(studio, staff_client):
    play(studio, "AS 2S", "2S 3S")
    studio.open()
    studio.card("D", "AS", face_down=True)
    studio.card("T", "2S", face_down=True)
    studio.correct("2S 4S", round=2)
    assert accusations() == ["2S 2 times."]
    page = staff_client("Table admin").get(f"/admin/rounds/shoe/{studio.round.shoe_id}/change/")
    assert "A of spades" not in page.text
    assert "In rounds 2 ♠ 2 1 2 Roads" in text_of(page)
    studio.result("AS 2S")
    assert accusations() == ["2S 2 times.", "AS 2 times."]


def test_of_a_shoe_that_never_ends_only_the_latest_rounds_are_read(studio, monkeypatch):
    monkeypatch.setattr(shoe_cards, "MOST_ROUNDS", 2)
    monkeypatch.setattr(shoe_cards, "_rounds_over", lambda shoe, read=shoe_cards._rounds_over: read(shoe)[:2])
    play(studio, "AS AS", "2S 3S", "4S 5S", "AS AS")
    assert accusations() == ["AS 2 times."]


def test_checking_a_log_shows_it_in_the_acks_notices(db):
    events = list(Script(GAMES["dragontiger"], "D1", seed=1, rounds=2).events(START))
    first, last = (event for event in events if event["type"] == "round.result")
    last["data"] = first["data"]
    for event in events:
        event["data"] = event["data"] | ({"decks": 1} if "decks" in event["data"] else {})
        if event["type"] == "card":
            event["type"], event["data"] = "round.close", {}
    checked = LogCheck({}).play(enumerate((json.dumps(event).encode() for event in events), 1))
    acks = [json.loads(as_json(each)) for each in checked]
    notices = [(ack["seq"], ack["status"], notice["code"]) for ack in acks for notice in ack["notices"]]
    assert notices == [(last["seq"], "accepted", "SHOE_OVERDRAWN")]


def test_the_simulators_misreads_never_overdraw_its_shoe():
    misreads = dict.fromkeys(range(1, 90), Fault.WRONG_WINNER)
    shoes = defaultdict(Counter)
    for event in Script(GAMES["baccarat"], "B1", seed=1, rounds=89, forced=misreads).events(START):
        if event["type"] in ("round.result", "round.correct"):
            cards = Counter(event["data"]["result"]["cards"].values())
            assert max((shoes[event["shoe"]] + cards).values()) <= 8
            if event["type"] == "round.correct":
                shoes[event["shoe"]] += cards
