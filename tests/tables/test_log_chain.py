"""A change to the staff log shows, even when it is made by somebody who can drop the triggers."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction

from common import locks
from cutcard import tasks
from tables import log_chain
from tables.models import Incident, Source, StaffAction, StaffLogLink
from tables.staff_log import Act
from tests.support.races import on_its_own_connection

NOW = datetime(2031, 3, 9, tzinfo=UTC)


def log(reason="Why not.", **values):
    Act(None, NOW, reason).log("change source", Source(pk=1, name="港口"), after=values)


def run(*statements):
    for statement in statements:
        connection.cursor().execute(statement)


@pytest.fixture
def entries(db, django_capture_on_commit_callbacks):
    """The ids of three entries, in a log whose triggers are gone."""
    for table in ("tables_staffaction", "tables_staffloglink"):
        on_table = f" ON {table}" if connection.vendor == "postgresql" else ""
        run(*(f"DROP TRIGGER {table}_no_{event}{on_table}" for event in ("update", "delete")))
    with django_capture_on_commit_callbacks(execute=True):
        log(z=1e22, a=Decimal("1.50"), when=NOW)  # which the database gives back in other forms
        log()
        log()
    return list(StaffAction.objects.order_by("pk").values_list("pk", flat=True))


def found_after(*statements):
    with transaction.atomic():
        run(*statements)
        found = [
            (each.code.removeprefix("tables.log_"), *each.values.values()) for each in log_chain.differences()
        ]
        transaction.set_rollback(True)
    return found


@pytest.mark.both_databases
def test_an_edited_removed_or_inserted_entry_shows(entries, admin_user, monkeypatch):
    monkeypatch.setattr(log_chain, "BATCH_SIZE", 2)
    first, second, third = entries
    assert found_after() == []

    edits = {"by_id": admin_user.pk, "at": "'2031-03-09 00:00:00.000001'"}
    columns = {field.column for field in StaffAction._meta.concrete_fields} - {"id"}
    for column in columns:
        edit = (
            f'UPDATE tables_staffaction SET "{column}" = {edits.get(column, repr("[1]"))} WHERE id = {third}'
        )
        assert found_after(edit) == [("entry_edited", third)], column

    remove = f"DELETE FROM tables_staffaction WHERE id = {second}"
    assert found_after(remove) == [("entry_removed", second)]
    unlink = "DELETE FROM tables_staffloglink WHERE entry_id = {}".format
    assert found_after(remove, unlink(second)) == [("chain_broken", third)]
    assert found_after(unlink(first)) == [("chain_broken", second), ("entry_inserted", first)]

    names = ", ".join(f'"{column}"' for column in columns)
    copy = f"INSERT INTO tables_staffaction (id, {names}) SELECT 0, {names} FROM tables_staffaction LIMIT 1"
    assert found_after(copy) == [("entry_inserted", 0)]


def test_an_edit_shows_though_its_digest_is_corrected(entries):
    edited = StaffAction.objects.filter(pk=entries[1])
    edited.update(reason="Another.")
    digest = log_chain.digest_of(edited.values(*log_chain.COLUMNS).get())
    StaffLogLink.objects.filter(pk=entries[1]).update(entry_digest=digest)
    assert found_after() == [("chain_broken", entries[1])]

    tasks.audit()
    assert f"breaks at entry {entries[1]}" in Incident.objects.get(code="AUDIT_FAILED").message


def test_a_kept_head_shows_a_log_that_was_cut_short_and_written_again(entries, capsys):
    call_command("audit")
    [head] = re.findall("head is (3:[0-9a-f]{64})\n", capsys.readouterr().err)
    log()
    log_chain.extend()
    call_command("audit", "--log-head", head)

    StaffLogLink.objects.filter(position__gte=3).delete()
    StaffAction.objects.filter(pk__gte=entries[2]).delete()
    log("Another.")
    log_chain.extend()
    call_command("audit")
    with pytest.raises(CommandError, match="1 difference"):
        call_command("audit", "--log-head", head)
    assert f"does not pass through the head {head}" in capsys.readouterr().out
    with pytest.raises(CommandError, match="64 hex digits"):
        call_command("audit", "--log-head", head[:-1])


def test_an_entry_whose_process_died_after_the_commit_is_checked_and_later_chained(entries):
    log("Last words.")
    assert (log_chain.head().position, found_after()) == (3, [])
    [(finding, _)] = found_after("UPDATE tables_staffaction SET reason = '' WHERE reason = 'Last words.'")
    assert finding == "entry_edited"

    tasks.audit()
    assert (log_chain.head().position, found_after()) == (4, [])


def test_digests_never_change_since_heads_are_kept_for_years():
    digest = log_chain.digest_of({"id": 1, "at": NOW, "after": {"b": None, "a": "港"}})
    assert (
        str(log_chain.Head().after(digest))
        == "1:923ae72185af9ce70e208274f64be1b4678cbc594b59190b03d07e04f3ff8c00"
    )


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_actions_at_once_make_one_chain_and_never_wait_for_it():
    with ThreadPoolExecutor(4) as pool:
        with transaction.atomic():
            log("Begun first, and committed last.")
            pool.submit(on_its_own_connection, log).result(timeout=30)
            assert log_chain.head().position == 1
            assert locks.staff_log()
            pool.submit(on_its_own_connection, log).result(timeout=30)
            assert log_chain.head().position == 1
        assert log_chain.head().position == 3
        list(pool.map(on_its_own_connection, [lambda: [log() for _ in range(5)]] * 4))
    assert (log_chain.head().position, list(log_chain.differences())) == (23, [])
