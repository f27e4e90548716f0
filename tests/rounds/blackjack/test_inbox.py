import json
from datetime import timedelta

import pytest
from django.test import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cutcard import pipeline
from cutcard.simulator.blackjack_table import BlackjackTable
from rounds.blackjack import revisions
from rounds.feed import discovery, wakeups
from rounds.models import BlackjackOutcome, BlackjackRound, VisionMessage
from tests.support.api import problem
from tests.support.blackjack import Camera, clean, encode, hand, message, overpaid, seat
from tests.support.mutation import mutations


def test_a_posted_round_has_its_outcome_at_the_same_path(camera):
    sent = message(seat(hand("AH KD", bet=25), paid=37.5))
    assert camera.post(sent) == {"id": sent["id"], "status": "accepted"}
    camera.bind()
    outcome = camera.get(sent).json()
    assert (outcome["id"], outcome["rev"], outcome["status"]) == (sent["id"], 1, "clean")
    assert outcome["seats"][0]["payout"] == {"expected": 3750, "seen": 3750, "verdict": "match"}


def test_rounds_wait_for_their_table_to_be_bound_and_then_follow_its_rules(camera):
    early = [message(seat(hand("AH KD", bet=25), paid=30)) for _ in range(3)]
    for sent in early:
        camera.post(sent)
    assert camera.source.source_tables.get().game == "blackjack"
    assert problem(camera.get(early[0])) == (404, "OUTCOME_PENDING")
    camera.bind(blackjack_pays="6:5")
    assert [camera.get(sent).json()["status"] for sent in early] == ["clean"] * 3


def test_the_sweeper_wakes_a_bound_table_whose_round_was_forgotten(camera, clock, monkeypatch):
    rung = []
    monkeypatch.setattr(wakeups, "wake_workers", rung.extend)
    monkeypatch.setattr(camera, "work", lambda: None)
    camera.post(clean())
    pipeline.sweep(clock() + timedelta(seconds=2))
    assert rung == []
    camera.bind()
    pipeline.sweep(clock() + timedelta(seconds=2))
    assert rung == [camera.source.source_tables.get().pk]


def test_the_same_value_again_is_a_duplicate_however_it_is_spelled(camera):
    sent = overpaid()
    camera.play(sent)
    assert camera.post(sent)["status"] == "duplicate"
    assert camera.post(json.dumps(sent, indent=2, sort_keys=True).encode())["status"] == "duplicate"
    assert (BlackjackRound.objects.count(), camera.open_disputes) == (1, ["OVERPAID"])


@pytest.mark.parametrize(("table", "change"), [("BJ1", {"lifetime": 5}), ("BJ2", {})])
def test_a_known_id_with_other_content_or_at_another_table_is_a_conflict(camera, table, change):
    sent = clean()
    camera.play(sent)
    ack = camera.post(sent | change, table)
    assert (ack["id"], ack["status"], ack["error"]["code"]) == (sent["id"], "rejected", "ID_CONFLICT")
    assert (camera.incidents, BlackjackRound.objects.count()) == (["ID_CONFLICT"], 1)
    assert bytes(VisionMessage.objects.get(kind="rejected").body) == encode(sent | change)


def test_noise_is_counted_and_is_no_round(camera):
    noise = message(dealer=None, phase="ROUND_CANCELED")
    assert [camera.post(noise)["status"] for _ in range(2)] == ["ignored", "duplicate"]
    assert problem(camera.get(noise)) == (404, "NOT_FOUND")
    assert VisionMessage.objects.get().kind == "noise"


@pytest.mark.parametrize(
    "body", [b"", b"\xff\x00", b"[]", b"[" * 100_000, encode(clean(phase="DEALER_DONE"))], ids=len
)
def test_an_unreadable_message_is_stored_once_with_an_incident(camera, body):
    acks = [camera.post(body) for _ in range(2)]
    assert [(ack["status"], ack["error"]["code"]) for ack in acks] == [("rejected", "INVALID_EVENT")] * 2
    assert bytes(VisionMessage.objects.get().body) == body
    assert camera.source.incidents.get().count == 1


def test_a_rejected_message_does_not_use_up_its_id(camera):
    sent = clean()
    ack = camera.post(sent | {"phase": "PLAYERS_TURN"})
    assert (ack["id"], ack["error"]["path"]) == (sent["id"], "phase")
    assert camera.post(sent)["status"] == "accepted"


@pytest.mark.parametrize("table", ["a%20b", "%00", "x" * 65])
def test_a_round_under_an_impossible_table_name_is_kept_as_rejected(camera, table):
    sent = clean()
    assert "is no table name" in camera.post(sent, table)["error"]["message"]
    assert (VisionMessage.objects.count(), camera.source.source_tables.count()) == (1, 0)
    assert problem(camera.http.get(f"/ingest/v1/blackjack/{table}/{sent['id']}")) == (404, "NOT_FOUND")


def test_a_round_past_the_limit_on_tables_is_kept_as_rejected(camera, monkeypatch):
    monkeypatch.setattr(discovery, "MAX_SOURCE_TABLES", 1)
    camera.post(clean())
    assert camera.post(clean(), "BJ2")["error"]["code"] == "TOO_MANY_TABLES"
    assert VisionMessage.objects.count() == 2


def test_a_round_for_a_baccarat_table_is_an_incident_and_leaves_that_table_alone(studio):
    ack = studio.http.post("/ingest/v1/blackjack/B001", clean(), "application/json").json()
    studio.work()
    assert (ack["status"], studio.incidents) == ("accepted", ["GAME_MISMATCH"])
    assert (BlackjackRound.objects.get().status, studio.source_table.game) == ("waiting", "baccarat")


def test_an_unbound_table_deals_the_game_of_its_latest_message(make_studio):
    studio = make_studio(bind=False)
    studio.http.post("/ingest/v1/blackjack/B001", clean(), "application/json")
    assert (studio.source_table.game, studio.incidents) == ("blackjack", [])


def test_an_outcome_is_for_its_own_source_alone(camera, clock):
    sent = clean()
    camera.play(sent)
    other = Camera(clock)
    assert problem(other.get(sent)) == (404, "NOT_FOUND")
    assert problem(camera.get({"id": "seven"})) == (404, "NOT_FOUND")
    assert problem(Client().get(f"/ingest/v1/blackjack/BJ1/{sent['id']}")) == (401, "UNAUTHENTICATED")
    assert other.post(sent)["status"] == "accepted"


def test_a_round_that_crashes_the_rules_holds_up_no_other_and_can_be_retried(camera, monkeypatch):
    first, second = clean(), clean()
    with monkeypatch.context() as broken:
        broken.setattr(revisions, "calculate_outcome", lambda *_, **__: 1 / 0)
        failed = camera.play(first)
    assert (failed.status, camera.incidents) == ("failed", ["ROUND_FAILED"])
    assert camera.play(second).status == "clean"
    revisions.retry(failed, act=camera.act())
    camera.work()
    assert camera.get(first).json()["status"] == "clean"


def test_an_outcome_is_due_at_the_broker_only_if_the_source_has_one(camera):
    camera.play(clean())
    camera.source.mqtt_url = "mqtt://127.0.0.1"
    camera.source.save()
    camera.play(clean())
    assert [outcome.due for outcome in BlackjackOutcome.objects.order_by("pk")] == [False, True]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_no_mangled_message_goes_unanswered_or_fails_in_the_worker(camera, clock, data):
    camera.play(clean())
    sent = json.loads(BlackjackTable(data.draw(st.integers(0, 20))).play(now=clock())) | {"id": clean()["id"]}
    assert camera.post(data.draw(mutations(sent)))["status"] in ("accepted", "rejected")
    assert not BlackjackRound.objects.filter(outcome=None).exists()
