import re
from pathlib import Path

import pytest

from tests.support.casino import Casino
from tests.support.metrics import AUTHORIZED, TOKEN, figures
from tests.support.servers import wait_for
from tests.support.studio import BANKER_SIX

RULES = Path(__file__).parents[2] / "docker" / "alerts.yaml"
SEAMLESS = """
from settlement.models import Operator
Operator.objects.create(name="Seamless", wallet_url="https://wallet.example")
"""


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("METRICS_TOKEN", TOKEN)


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

        running.python(SEAMLESS)  # a histogram with labels has no series until there is such an operator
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
