"""The audit can fail, and the database refuses to rewrite history."""

import pytest
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, transaction
from django.db.models import F
from django.utils import translation

from common import counters, formats
from cutcard import tasks
from rounds.models import Event, Revision, Round
from settlement import audit, sql
from settlement.models import Bet, BetChange, Entry, Player, Slip, Tally, Transfer, Wallet
from tables.models import Incident, StaffAction, Terms
from tests.support.english import english_in
from tests.support.studio import BANKER_SIX, PLAYER_NINE, result_of

pytestmark = pytest.mark.both_databases


@pytest.fixture
def books(studio, alice):
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    studio.open()
    alice.bet(tie=100)


def copy(row, **changes):
    row.pk = None
    for name, value in changes.items():
        setattr(row, name, value)
    row.save()


FRAUDS = {
    "the wallet has 100851, and its rows add up to 100850": lambda: Wallet.objects.update(
        balance=F("balance") + 1
    ),
    "the balance after it is": lambda: copy(Entry.objects.get(cause="payout")),
    "0 is in play, the rows say 100, and open bets hold 100": lambda: Wallet.objects.update(in_play=0),
    "it has changed the wallet by 1000, and its rows say 950": lambda: Bet.objects.filter(
        status="won"
    ).update(returned=2000),
    "should be lost and have returned 0": lambda: Round.objects.filter(status="settled").update(
        outcome=result_of(PLAYER_NINE)
    ),
    "it is open and returned None, and should be refunded": lambda: Round.objects.filter(
        status="betting"
    ).update(status="cancelled", revision=Revision.objects.get()),
    "does not match the player, slip, bet or round": lambda: copy(
        Entry.objects.get(cause="collection"), bet_id=0
    ),
    "its operator's feed does not end with it": lambda: copy(BetChange.objects.earliest("pk")),
    "FUN: reports give the house -1900, and the ledger -950": lambda: copy(Tally.objects.get()),
}


@pytest.mark.cooks_the_books
@pytest.mark.parametrize("finding", FRAUDS)
def test_it_names_each_kind_of_difference(books, finding):
    FRAUDS[finding]()
    differences = list(audit.differences())
    assert any(finding in difference for difference in differences)
    with translation.override("zh-hans"):
        assert english_in(" ".join(map(formats.translated, differences))) == set()


@pytest.mark.cooks_the_books
def test_the_command_fails_and_the_schedule_raises_an_incident(books, capsys):
    call_command("audit")
    tasks.audit()
    assert (capsys.readouterr().out, Incident.objects.count()) == ("The audit is clean.\n", 0)

    Wallet.objects.update(balance=0)
    with pytest.raises(CommandError, match="1 difference"):
        call_command("audit")
    tasks.audit()
    assert Incident.objects.get().code == "AUDIT_FAILED"


REWRITES = [
    *(f"DELETE FROM {model._meta.db_table}" for model in (Entry, Bet, Slip, Tally, Transfer, Player, Wallet)),
    *(f"DELETE FROM {model._meta.db_table}" for model in (BetChange, Round, Revision, StaffAction, Terms)),
    *(f"UPDATE {model._meta.db_table} SET id = id" for model in (Entry, Tally, Event, Revision, StaffAction)),
    "UPDATE settlement_betchange SET returned = 0",
    "UPDATE settlement_bet SET stake = 1",
    "UPDATE settlement_bet SET spot = 'tie'",
    "UPDATE rounds_round SET terms_id = NULL",
]


def test_the_database_refuses_to_rewrite_history(books):
    for statement in REWRITES:
        with pytest.raises(DatabaseError, match="refuses"), transaction.atomic():
            connection.cursor().execute(statement)


@pytest.mark.postgres
def test_the_audit_outlasts_the_servers_time_limit(db, monkeypatch):
    monkeypatch.setitem(sql.STATEMENTS, "slow", "SELECT 1 FROM pg_sleep(0.3)")
    monkeypatch.setattr(audit, "STATEMENTS", {"slow": ("slow", "Row {}.".format)})
    connection.cursor().execute("SET statement_timeout = 200")
    assert list(audit.differences()) == ["Row 1."]


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("stop", ["pg_cancel_backend", "pg_terminate_backend"])
def test_an_audit_that_cannot_finish_says_so_and_reports_what_it_had_found(monkeypatch, stop):
    monkeypatch.setitem(sql.STATEMENTS, "wrong", "SELECT 1")
    monkeypatch.setitem(sql.STATEMENTS, "stopped", f"SELECT {stop}(pg_backend_pid()), pg_sleep(60)")
    monkeypatch.setattr(
        audit, "STATEMENTS", {name: (name, "Row {}.".format) for name in ("wrong", "stopped")}
    )
    counters.collect_and_reset()

    tasks.audit()

    assert set(Incident.objects.values_list("code", flat=True)) == {"AUDIT_UNFINISHED", "AUDIT_FAILED"}
    assert counters.collect_and_reset() == {}
