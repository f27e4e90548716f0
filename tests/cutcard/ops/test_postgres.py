import itertools
import threading
from contextlib import suppress

import psycopg
import pytest
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError, connection, transaction
from django.http import HttpResponse
from django.urls import path

from common.time_limits import time_limit
from cutcard import urls
from cutcard.ops.postgres import base, requirements, session
from cutcard.ops.postgres.base import closed_by_server
from tables.models import Source
from tests.support.servers import wait_for


def remember(request):
    request.session["seen"] = True
    return HttpResponse()


urlpatterns = [path("remember", remember), *urls.urlpatterns]
handler400, handler500 = urls.handler400, urls.handler500

pytestmark = [pytest.mark.postgres, pytest.mark.django_db(transaction=True)]


def freeze_in_a_transaction():
    with transaction.atomic():
        connection.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = 1")
        wait_for(lambda: closed_by_server(connection.connection.fileno()))
        Source.objects.count()


def test_a_process_that_froze_in_a_transaction_meets_an_outage_and_then_carries_on():
    with pytest.raises(OperationalError):
        freeze_in_a_transaction()
    assert Source.objects.count() == 0


def set_defaults(settings, **defaults):
    """Change what the test database gives a new session."""
    with psycopg.connect(settings.DATABASE_URL, autocommit=True) as admin:
        admin.execute("SET default_transaction_read_only = off")
        for name, value in defaults.items():
            admin.execute(f"ALTER DATABASE {admin.info.dbname} SET {name} = '{value}'")


def show(name):
    with connection.cursor() as cursor:
        cursor.execute(f"SHOW {name}")
        return cursor.fetchone()[0]


@pytest.fixture(params=["a worker", "the web server"])
def either_process(request, monkeypatch):
    """Keep connections as a worker does, or in a pool."""
    connection.close()
    if request.param == "a worker":
        monkeypatch.setitem(connection.settings_dict, "CONN_MAX_AGE", None)
    else:
        monkeypatch.setitem(connection.settings_dict, "CONN_HEALTH_CHECKS", False)
        monkeypatch.setitem(connection.settings_dict["OPTIONS"], "pool", {"min_size": 3})
    yield
    connection.close()
    connection.close_pool()


def test_a_session_does_not_inherit_defaults_that_break_a_guarantee(settings, either_process, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c search_path=another_app")
    set_defaults(
        settings,
        default_transaction_isolation="serializable",
        synchronous_commit="off",
        idle_in_transaction_session_timeout="0",
        DateStyle="German",
        IntervalStyle="iso_8601",
        TimeZone="Asia/Manila",
    )
    source = Source.objects.create(name="Studio", heard_at="2030-01-02T03:04:05Z")
    source.refresh_from_db()

    assert source.heard_at.isoformat() == "2030-01-02T03:04:05+00:00"
    assert show("transaction_isolation") == "read committed"
    assert show("synchronous_commit") == "on"
    assert show("idle_in_transaction_session_timeout") == "10s"
    assert show("IntervalStyle") == "postgres"


def test_what_the_operator_chose_is_kept_where_it_is_safe(settings, monkeypatch):
    set_defaults(settings, synchronous_commit="remote_apply", statement_timeout="7s")
    connection.close()
    with time_limit(seconds=None):
        assert show("statement_timeout") == "0"
    assert (show("synchronous_commit"), show("statement_timeout")) == ("remote_apply", "7s")

    connection.close()
    options = "-c idle_in_transaction_session_timeout=30s"
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "options", options)
    assert show("idle_in_transaction_session_timeout") == "30s"


def test_pgbouncer_is_sent_no_options():
    connection.ensure_connection()
    assert connection.connection.info.options == ""


def test_a_read_only_server_is_an_outage_that_ends_by_itself(settings, either_process, monkeypatch):
    def as_one_request(work):
        with suppress(OperationalError):
            try:
                return work()
            finally:
                connection.close_if_unusable_or_obsolete()

    def write():
        return Source.objects.create(name="Studio")

    monkeypatch.setattr(base, "READ_ONLY_KEPT_S", 0.1)
    set_defaults(settings, default_transaction_read_only="on")
    assert (as_one_request(write), as_one_request(Source.objects.count)) == (None, 0)

    set_defaults(settings, default_transaction_read_only="off")
    wait_for(lambda: as_one_request(write), timeout_s=10)


def test_a_read_only_server_is_not_ready_and_pages_say_why(settings, client):
    settings.ROOT_URLCONF = __name__
    stored = SessionStore()
    stored.create()
    assert client.get("/readyz").status_code == 200
    connection.cursor().execute("SET default_transaction_read_only = on")
    client.raise_request_exception = False

    assert client.get("/readyz").status_code == 503
    assert client.get("/remember").status_code == 503  # a middleware creates the session
    client.cookies["sessionid"] = stored.session_key
    assert client.get("/remember").status_code == 503  # a middleware updates it
    connection.close()


@pytest.mark.parametrize(
    ("processes", "shared"),
    [([1, 1, 2], False), ([1], True), ([1, 2], True), ([1, 1, 2, 3, 3, 2], True)],
    ids=["session mode", "the last server used", "servers in turn", "a busy pool"],
)
def test_a_pooler_that_shares_sessions_is_refused(monkeypatch, processes, shared):
    """The processes are those that answer two questions from one client, and then one from another."""
    answers = itertools.chain([1], itertools.cycle(processes))
    monkeypatch.setattr(session, "_server_process", lambda _: next(answers))
    monkeypatch.setattr(session, "_pooler_keeps_sessions", threading.Event())
    connection.close()
    if shared:
        with pytest.raises(ImproperlyConfigured, match="pool_mode = session"):
            Source.objects.count()
        with pytest.raises(OperationalError):  # and the connection is not used as it is
            Source.objects.count()
    else:
        assert Source.objects.count() == 0
    connection.close()
    monkeypatch.undo()


def test_a_server_that_is_unsafe_is_named_at_the_start(postgres, monkeypatch, caplog):
    requirements.check()
    assert "fsync off" in caplog.text  # as every test server has it

    with psycopg.connect(postgres.url(), autocommit=True) as admin:
        admin.execute("CREATE DATABASE latin TEMPLATE template0 ENCODING LATIN1")
    monkeypatch.setitem(connection.settings_dict, "NAME", "latin")
    with pytest.raises(ImproperlyConfigured, match="encoding is LATIN1"):
        requirements.check()
    with psycopg.connect(postgres.url("latin"), autocommit=True) as installed:
        installed.execute("CREATE TABLE django_migrations ()")
    requirements.check()
    assert "encoding is LATIN1" in caplog.text

    monkeypatch.setattr(connection.features, "minimum_database_version", (99,))
    with pytest.raises(ImproperlyConfigured, match="PostgreSQL 99 or later"):
        requirements.check()
