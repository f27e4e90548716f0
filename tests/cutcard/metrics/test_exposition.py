import logging
import re
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.casino import Casino
from tests.support.servers import wait_for
from tests.support.studio import BANKER_SIX, PLAYER_NINE

TOKEN = "for-prometheus"
AUTHORIZED = {"Authorization": f"Bearer {TOKEN}"}
RULES = Path(__file__).parents[3] / "docker" / "alerts.yaml"


def figures(response):
    assert response.status_code == 200
    samples = (
        s for family in text_string_to_metric_families(response.content.decode()) for s in family.samples
    )
    return {(s.name.removeprefix("cutcard_"), *s.labels.values()): s.value for s in samples}


@pytest.fixture(autouse=True)
def token(settings, monkeypatch):
    settings.METRICS_TOKEN = TOKEN
    monkeypatch.setenv("METRICS_TOKEN", TOKEN)


def test_metrics_need_their_token_and_are_off_without_one(client, settings):
    assert client.get("/metrics").status_code == 401
    assert client.get("/metrics", headers={"Authorization": "Bearer guess"}).status_code == 401
    settings.METRICS_TOKEN = ""
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404


def test_the_gauges_show_a_backlog_a_slow_clock_and_a_dispute(client, studio, alice, clock):
    name = 'A "quoted"\nname'
    studio.set_source(name=name)
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    studio.heartbeat(skew_seconds=1.5)
    studio.workers_up = False
    studio.open()
    studio.close()
    clock.advance(5)

    now = figures(client.get("/metrics", headers=AUTHORIZED))
    assert (now["queue_lag_events",], now["oldest_unprocessed_event_seconds",]) == (2, 7)
    assert (now["open_disputes",], now["oldest_open_dispute_seconds",]) == (1, 7)
    assert (now["source_skew_seconds", name], now["source_silent", name]) == (1.5, 0)


def test_a_real_installation_counts_bets_refusals_settlements_and_sockets(running):
    with Casino(running) as casino:
        casino.connect(casino.token)
        bets = [{"spot": "banker", "stake": 100}, {"spot": "tie", "stake": 100}]
        slip = {"round": casino.open(), "bets": bets}
        casino.call(casino.token, "POST", "bets", slip)
        casino.result(BANKER_SIX)
        late = {"Authorization": f"Bearer {casino.token}", "Idempotency-Key": "late"}
        assert casino.http.post("/api/v1/bets", json=slip, headers=late).status_code == 409

        expected = {("bets_total",): 2, ("refused_slips_total", "BETTING_CLOSED"): 1, ("sockets",): 1}
        expected |= {("settlement_seconds_count",): 1, ("queue_lag_events",): 0}
        wait_for(lambda: figures(casino.http.get("/metrics", headers=AUTHORIZED)).items() >= expected.items())

        served = casino.http.get("/metrics", headers=AUTHORIZED).text
        unserved = {name for name in re.findall(r"cutcard_\w+", RULES.read_text()) if name not in served}
        assert unserved == (set() if "REDIS_URL" in running.env else {"cutcard_redis_up"})


def test_the_sweeper_and_the_mqtt_consumer_are_seen_to_turn(running):
    def turns(name):
        return figures(running.web.http.get("/metrics", headers=AUTHORIZED))[f"{name}_total",]

    assert wait_for(lambda: turns("sweeps"))
    if "REDIS_URL" in running.env:
        assert turns("mqtt_turns") == 0
        running.start("mqtt")
    assert wait_for(lambda: turns("mqtt_turns"))


def test_a_rounds_log_line_carries_its_table_and_round(studio, caplog):
    studio.open()
    with caplog.at_level(logging.INFO, "rounds"):
        studio.result(BANKER_SIX)
    [record] = caplog.records
    assert (record.message, record.table, record.round) == (
        "The round is settled.",
        "B001",
        studio.round.pk,
    )
