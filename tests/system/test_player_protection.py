"""A player's limits and breaks at a real server, whose stored times are moved back in place of waiting."""

import psycopg
import pytest

from tests.support.casino import Casino

pytestmark = pytest.mark.postgres

DAILY_STAKE = {"kind": "stake", "period": "day"}


def test_a_looser_limit_holds_after_its_24_hours_and_a_break_ends(deployment):
    def let_pass(interval):
        with psycopg.connect(deployment.env["DATABASE_URL"]) as database:
            for table, column in [("limit", "pending_from"), ("player", "excluded_until")]:
                database.execute(
                    f"UPDATE settlement_{table} SET {column} = {column} - %s::interval", [interval]
                )

    with Casino(deployment) as casino:
        slip = {"round": casino.open(), "bets": [{"spot": "banker", "stake": 500}]}
        casino.call(casino.token, "PUT", "me/limits", {"limits": [DAILY_STAKE | {"amount": 100}]})
        casino.call(casino.token, "PUT", "me/limits", {"limits": [DAILY_STAKE | {"amount": 500}]})
        casino.call(casino.token, "POST", "me/exclusion", {"days": 1})

        let_pass("23 hours 58 minutes")
        assert casino.refusal("bets", slip) == "PLAYER_EXCLUDED"
        assert casino.refusal("me/limits/confirm", DAILY_STAKE) == "COOLING_OFF"

        let_pass("2 minutes")
        assert casino.refusal("bets", slip) == "LIMIT_REACHED"
        casino.call(casino.token, "POST", "me/limits/confirm", DAILY_STAKE)
        casino.call(casino.token, "POST", "bets", slip)
        assert casino.refusal("bets", slip) == "LIMIT_REACHED"
        assert (casino.read("me")["balance"], casino.read("me/limits")["excluded_until"]) == (99_500, None)
