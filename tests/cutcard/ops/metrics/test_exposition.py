import logging

import pytest

from cutcard.ops.metrics import totals
from tests.support.metrics import AUTHORIZED, TOKEN, figures
from tests.support.studio import BANKER_SIX, PLAYER_NINE
from tests.support.wallet import answer


@pytest.fixture(autouse=True)
def token(settings):
    settings.METRICS_TOKEN = TOKEN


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


def test_a_wallets_calls_are_counted_and_the_oldest_unanswered_one_is_timed(client, wallet, studio):
    def read():
        totals.report()
        return figures(client.get("/metrics", headers=AUTHORIZED))

    before = read()
    studio.open()
    wallet.player("sam").bet(banker=1000)
    studio.result(BANKER_SIX)
    wallet.faults["credit"] = answer(500, b"Down")
    wallet.deliver()
    studio.clock.advance(700)

    rise = {name: value - before[name] for name, value in read().items() if name[0].startswith("wallet_")}
    assert {name: round(value) for name, value in rise.items() if value >= 1 and "bucket" not in name[0]} == {
        ("wallet_calls_total", "debit", "Seamless", "done"): 1,
        ("wallet_calls_total", "credit", "Seamless", "unknown"): 1,
        ("wallet_call_seconds_count", "Seamless"): 2,
        ("wallet_oldest_unanswered_call_seconds", "Seamless"): 700,
        ("wallet_stuck_calls", "Seamless"): 1,
    }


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


def test_a_retired_source_raises_no_alarm(client, studio, clock):
    studio.heartbeat()
    studio.set_source(retired_at=clock(), mqtt_url="mqtt://127.0.0.1")
    now = figures(client.get("/metrics", headers=AUTHORIZED))
    assert ("source_silent", studio.source.name) not in now
    assert now["mqtt_sources",] == 0
