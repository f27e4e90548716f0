"""The audit can fail, and the database refuses to rewrite history."""

from datetime import timedelta

import psycopg
import pytest
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, transaction
from django.db.models import F
from django.utils import translation

from common import counters, formats
from cutcard import tasks
from cutcard.ops.postgres import session
from rounds.models import Event, Revision, Round
from settlement import audit, audit_checks, audit_steps, sql
from settlement.models import (
    AuditCheckpoint,
    Bet,
    BetChange,
    Entry,
    Player,
    Slip,
    Tally,
    Transfer,
    Wallet,
    WalletCall,
)
from tables.models import Incident, StaffAction, Terms
from tests.support.english import english_in
from tests.support.studio import BANKER_SIX, PLAYER_NINE, result_of
from tests.support.wallet import answer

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
    "FUN: reports give the house -950, and the ledger 0": lambda: copy(Tally.objects.get(), round_id=10**9),
    "the rows leave -1000 in play, and open bets hold 0": lambda: copy(Entry.objects.get(cause="collection")),
    "does not match the player": lambda: copy(
        Entry.objects.get(cause="collection"), cause="adjustment", round_id=None, bet_id=None
    ),
    "match the player, slip": lambda: copy(Bet.objects.get(status="open"), slip_id=0),
}


#: These change a finished round and add no row, so only an audit that reads that round again sees them.
IN_PLACE = ("it has changed the wallet by 1000, and its rows say 950", "should be lost and have returned 0")


def hourly():
    """Run the hourly audit, and return what it reports."""
    Incident.objects.all().delete()
    tasks.audit()
    return " ".join(Incident.objects.values_list("message", flat=True))


def checkpoint():
    return AuditCheckpoint.objects.get()


@pytest.fixture
def small_steps(monkeypatch):
    for name in ("ROWS_PER_STEP", "ROUNDS_PER_STEP", "BETS_PER_STEP", "WALLETS_PER_STEP"):
        monkeypatch.setattr(audit_steps, name, 2)


@pytest.mark.cooks_the_books
def test_it_names_each_kind_of_difference(books):
    for finding, fraud in FRAUDS.items():
        with transaction.atomic():
            fraud()
            differences = list(audit.differences())
            assert any(finding in difference for difference in differences), finding
            with translation.override("zh-hans"):
                assert english_in(" ".join(map(formats.translated, differences))) == set()
            transaction.set_rollback(True)


@pytest.mark.cooks_the_books
def test_the_hourly_audit_finds_each_kind_behind_its_checkpoint_and_does_not_pass_it(books, clock):
    assert hourly() == ""
    proved_at = checkpoint().proved_at
    clock.advance(3600)
    for finding, fraud in FRAUDS.items():
        with transaction.atomic():
            fraud()
            if finding in IN_PLACE:
                assert hourly() == ""
                copy(Revision.objects.get())  # as a correction would
                AuditCheckpoint.objects.update(proved_at=proved_at)
            assert finding in hourly()
            assert finding in hourly()
            assert checkpoint().proved_at == proved_at
            transaction.set_rollback(True)


def test_the_hourly_audit_reads_only_the_rounds_that_are_new_or_changed(studio, alice, monkeypatch):
    read, of_rounds = [], audit_checks.of_rounds
    monkeypatch.setattr(
        audit_checks, "of_rounds", lambda ids, **bets: read.extend(ids) or of_rounds(ids, **bets)
    )

    def play():
        studio.open()
        alice.bet(banker=1000)
        studio.result(BANKER_SIX)
        return studio.round.pk

    def rounds_read():
        read.clear()
        assert hourly() == ""
        return read

    studio.set_source(trust="trusted")
    assert [play(), play()] == rounds_read()
    assert rounds_read() == []
    studio.correct(PLAYER_NINE)
    assert alice.net == 950 - 1000
    assert [studio.round.pk, play()] == rounds_read()


@pytest.mark.cooks_the_books
@pytest.mark.usefixtures("small_steps")
def test_an_audit_that_runs_out_of_time_says_so_and_the_next_goes_on(books, bob, clock, monkeypatch):
    bob.bet(tie=100)
    far = Tally.objects.get()
    far.pk, far.revenue = 10**12, 0  # beyond a gap in the ids, as a restore leaves
    far.save(force_insert=True)
    monkeypatch.setattr(audit, "TURN", timedelta(seconds=-1))
    counters.collect_and_reset()
    turns = 1
    while hourly() == "" and not checkpoint().proved_at:
        assert counters.collect_and_reset() == {}
        assert (turns := turns + 1) < 20
    assert (turns > 5, checkpoint().proved_at, checkpoint().position["rows"]["tally"]) == (
        True,
        clock(),
        10**12,
    )


@pytest.mark.cooks_the_books
def test_a_lasting_difference_in_one_wallet_does_not_hide_an_earlier_wallets(alice, bob, monkeypatch):
    monkeypatch.setattr(audit_steps, "WALLETS_PER_STEP", 1)
    first, last = Wallet.objects.earliest("pk"), Wallet.objects.latest("pk")
    Wallet.objects.filter(pk=last.pk).update(balance=222)
    assert "the wallet has 222," in hourly()
    Wallet.objects.filter(pk=first.pk).update(balance=111)
    report = hourly()
    assert ("the wallet has 111," in report, "the wallet has 222," in report) == (True, True)


@pytest.mark.cooks_the_books
def test_a_debit_that_was_open_at_the_checkpoint_is_checked_again(wallet, studio, clock):
    studio.open()
    sam = wallet.player("sam")
    wallet.faults["debit"] = answer(402, b'{"code": "INSUFFICIENT_FUNDS"}')
    sam.refusal(banker=700)
    studio.result(BANKER_SIX)
    WalletCall.objects.update(state="unanswered", ended_at=None, due_at=clock())
    assert hourly() == ""
    WalletCall.objects.update(state="done", ended_at=clock(), due_at=None)
    assert "of 700 is done. Its slip holds 0" in hourly()


@pytest.mark.postgres
@pytest.mark.cooks_the_books
@pytest.mark.django_db(transaction=True)
def test_the_checkpoint_does_not_pass_a_row_that_commits_late(books, clock, monkeypatch):
    forgery = """
        INSERT INTO settlement_tally
        (round_id, operator_id, currency_id, spot, is_correction, bets, staked, revenue, top_win, booked_at)
        SELECT round_id, operator_id, currency_id, '', TRUE, 0, 0, 1, 0, now() FROM settlement_tally
    """
    monkeypatch.setattr("settlement.cursors.WAIT_S", 0)
    monkeypatch.setattr(audit, "WRITERS_WAIT", timedelta(seconds=-1))
    assert hourly() == ""
    with psycopg.connect(session.conninfo()) as slow:
        slow.execute(forgery)
        copy(Tally.objects.get(), revenue=0)
        assert "The audit stopped with WriterStillRunning" in hourly()
    assert "reports give the house -949" in hourly()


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
    monkeypatch.setitem(audit_checks.STATEMENTS, "wallets", ("slow", "Row {}.".format))
    connection.cursor().execute("SET statement_timeout = 200")
    assert list(audit.differences()) == ["Row 1."]


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("stop", ["pg_cancel_backend", "pg_terminate_backend"])
def test_an_audit_that_cannot_finish_says_so_and_reports_what_it_had_found(monkeypatch, stop):
    monkeypatch.setitem(sql.STATEMENTS, "wrong", "SELECT 1")
    monkeypatch.setitem(sql.STATEMENTS, "stopped", f"SELECT {stop}(pg_backend_pid()), pg_sleep(60)")
    for check, name in (("statements", "wrong"), ("wallets", "stopped")):
        monkeypatch.setitem(audit_checks.STATEMENTS, check, (name, "Row {}.".format))
    counters.collect_and_reset()

    tasks.audit()

    assert set(Incident.objects.values_list("code", flat=True)) == {"AUDIT_UNFINISHED", "AUDIT_FAILED"}
    assert counters.collect_and_reset() == {}
