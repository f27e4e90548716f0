"""A real streaming standby: as the replica for reports, and as the copy that every ack waits for."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from django.db import OperationalError, connection, connections, transaction
from django.utils import timezone

from common import durability, replica
from cutcard.settings.database import postgres as read_url
from cutcard.settings.environment import env
from rounds.blackjack import inbox
from rounds.feed.stream_status import streams
from settlement import sql
from tables import outbound_pause
from tables.models import Incident, Source
from tests.support import migrated
from tests.support.blackjack import clean, encode
from tests.support.servers import wait_for
from tests.support.standby import Pair

pytestmark = pytest.mark.postgres

WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


@pytest.fixture(scope="module")
def pair():
    with Pair() as pair:
        pair.start()
        yield pair


@pytest.fixture(autouse=True)
def on_the_pair(pair, django_db_blocker, settings, monkeypatch):
    """Point every thread's connection at the two servers, through the settings' own reading of the URL."""
    monkeypatch.setitem(env.ENVIRON, "URL", pair.url(migrated.TEMPLATE))
    settings.DATABASE_REPLICA = read_url("URL", wanted="prefer-standby")
    usual = connections["default"]
    monkeypatch.setitem(
        connections.settings, "default", usual.settings_dict | read_url("URL", wanted="read-write")
    )
    with django_db_blocker.unblock(), closing(connections.create_connection("default")) as own:
        connections["default"] = own
        yield
    connections["default"] = usual


def ask(server, query):
    with psycopg.connect(server.url(), autocommit=True) as admin:
        return admin.execute(query).fetchall()


def is_on_standby():
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_is_in_recovery()")
        return cursor.fetchone()[0]


def test_a_block_reads_the_standby_with_all_that_was_committed_and_cannot_write():
    Source.objects.create(name="Fresh")
    with replica.reading(), replica.reading():
        assert is_on_standby()
        assert Source.objects.filter(name="Fresh").exists()
        assert sql.run_prepared("seamless") == []
    with pytest.raises(RuntimeError, match="Nothing may be written"), replica.reading():
        Source.objects.create(name="Astray")
    with pytest.raises(AssertionError), transaction.atomic(), replica.reading():
        pass
    assert not is_on_standby()


def test_a_standby_that_is_behind_or_has_another_database_is_not_read(pair, monkeypatch, settings):
    monkeypatch.setattr(replica, "CATCH_UP_S", 0.1)
    ask(pair.standby, "SELECT pg_wal_replay_pause()")
    wait_for(lambda: ask(pair.standby, "SELECT pg_get_wal_replay_pause_state()") == [("paused",)])
    Source.objects.create(name="Not replayed")
    with pytest.raises(replica.ReplicaUnavailable, match="behind"), replica.reading():
        pass
    ask(pair.standby, "SELECT pg_wal_replay_resume()")
    settings.DATABASE_REPLICA |= {"NAME": "postgres"}
    with pytest.raises(replica.ReplicaUnavailable, match="names no standby"), replica.reading():
        pass


def test_no_cancelled_commit_duplicate_or_last_seq_is_told_without_the_standby(pair):
    source, message = Source.objects.create(name="Camera"), encode(clean())
    inbox.receive(source, "BJ1", encode(clean()), now=timezone.now())

    def receive():
        with closing(connection):
            return inbox.receive(source, "BJ1", message, now=timezone.now())

    def read_streams():
        with closing(connection):
            return streams(source)

    pair.standby.stop()
    with ThreadPoolExecutor(2) as thread:
        try:
            first = thread.submit(receive)
            wait_for(lambda: ask(pair.primary, f"SELECT pg_cancel_backend(pid) {WAITING}"))
            with pytest.raises(OperationalError, match="before the standby had it"):
                first.result()
            again = thread.submit(receive)
            wait_for(lambda: again.done() or ask(pair.primary, f"SELECT 1 {WAITING}"))
            status = thread.submit(read_streams)
            wait_for(lambda: status.done() or len(ask(pair.primary, f"SELECT 1 {WAITING}")) == 2)
            assert (again.done(), status.done()) == (False, False)
        finally:
            pair.standby.start()
        assert again.result().status == "duplicate"
        assert [stream.table for stream in status.result()] == ["BJ1"]


def test_streams_are_read_on_a_server_that_takes_no_writes(pair):
    source = Source.objects.create(name="Reader")
    with connection.cursor() as cursor:
        cursor.execute("SET default_transaction_read_only = on")
    assert streams(source) == []
    with psycopg.connect(pair.standby.url(), autocommit=True) as standby:
        standby.execute("ALTER SYSTEM SET synchronous_standby_names = 'failover'")
        standby.execute("SELECT pg_reload_conf()")
        wait_for(lambda: standby.execute("SHOW synchronous_standby_names").fetchone() == ("failover",))
        assert standby.execute(durability.MARK).fetchall() == []
        standby.execute("ALTER SYSTEM RESET synchronous_standby_names")
        standby.execute("SELECT pg_reload_conf()")


def test_a_promotion_skips_ids_and_only_a_recovery_to_a_target_pauses(pair):
    pair.primary.kill()
    connection.close()
    pair.promote()
    now = timezone.now()
    assert Incident.objects.create(first_at=now, last_at=now).pk > 10**12
    assert not outbound_pause.is_paused()
    with replica.reading():
        assert not is_on_standby()  # there is none now

    pair.synchronous = False
    pair.standby.parameters |= {"recovery_target_name": "then", "recovery_target_action": "promote"}
    pair.rejoin()
    ask(pair.primary, "SELECT pg_create_restore_point('then'), pg_switch_wal()")
    wait_for(lambda: ask(pair.standby, "SELECT pg_is_in_recovery()") == [(False,)])
    pair.primary.stop()
    connection.close()
    assert outbound_pause.is_paused()
