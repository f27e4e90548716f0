"""Short runs of `make chaos`. They skip fsync, which slows a failover and matters only in a power cut."""

import pytest

from tests.support.servers import INSTALL, Mosquitto
from tests.system.chaos.run import run

pytestmark = [
    pytest.mark.postgres,
    pytest.mark.timeout(600),
    pytest.mark.skipif(bool(Mosquitto.missing()), reason=f"mosquitto not found. To install: {INSTALL}"),
]


def test_the_guarantees_hold_through_a_few_faults():
    assert run(seed=1, faults=8, fsync=False) == []


def test_the_checks_notice_missing_safeguards():
    violations = "\n".join(run(seed=1, faults=3, fsync=False, without=["gate", "rollback"]))
    assert "was taken after a stopping event's ack" in violations
    assert "A debit stands without a bet" in violations
