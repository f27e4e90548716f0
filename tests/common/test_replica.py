"""What reads the replica, shown by one that is down. tests/system/test_standby.py has one that works."""

from pathlib import Path

import pytest
from django.core.management import call_command

from common import replica
from cutcard import tasks
from settlement.models import OperatorKey
from settlement.reports import REPORTS
from tests.support.api import Api
from tests.support.servers import free_port
from tests.support.studio import BANKER_SIX

ROOT = Path(__file__).parents[2]


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_only_reports_exports_and_the_full_audit_need_it(studio, alice, staff_client, settings):
    settings.DATABASE_REPLICA = {"HOST": "127.0.0.1", "PORT": free_port()}
    operator = Api(OperatorKey.issue(operator=alice.player.operator, now=studio.clock()))
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    assert len(operator.read("operator/bets")["results"]) == 2
    staff = staff_client("Finance")
    for path in ("close/", "close/?format=csv", "settlement/monthlystatement/", "settlement/dispute/"):
        assert staff.get(f"/admin/{path}").status_code == 200, path
    tasks.audit()
    call_command("audit", "--primary")

    exports = [f"settlement/{model}/?format=csv" for model in ("bet", "entry", "player", "walletcall")]
    for path in [*exports, "reports/revenue/?format=csv", *(f"reports/{name}/" for name in REPORTS)]:
        page = staff.get(f"/admin/{path}", headers={"Accept": "text/html"})
        assert (page.status_code, b"Betting is not affected" in page.content) == (503, True), path
    with pytest.raises(replica.ReplicaUnavailable, match="DATABASE_REPLICA_URL failed"):
        call_command("audit")


def test_nothing_that_decides_money_can_reach_it():
    folders = ("common", "tables", "rounds", "settlement", "platform")
    files = (file for folder in folders for file in (ROOT / folder).rglob("*.py"))
    assert {
        f"{file.parent.name}/{file.stem}" for file in files if "replica.reading(" in file.read_text()
    } == {*("commands/audit", "finance/player_list", "finance/reports", "finance/row_lists")}
