from pathlib import Path

import pytest
from django.conf import settings as django_settings
from django.core.management.commands import flush
from django.db import connections
from hypothesis import settings

from tests.support import migrated, process_guard
from tests.support.blackjack import Camera
from tests.support.plugin import POSTGRES_PORT, REDIS_PORT, TEST_DATABASE
from tests.support.servers import Redis

pytest_plugins = [
    "tests.support.studio",
    "tests.support.browser",
    "tests.support.casino",
    "tests.support.rendering",
    "tests.support.video",
    "tests.support.wallet",
]

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def postgres():
    """A server that this pytest process's tests share, each with a database of its own. Never stop it."""
    # Each rollback discards the prepared statements, and each would be planned five times before being kept.
    options = {"port": POSTGRES_PORT, "plan_cache_mode": "force_generic_plan"}
    # Autovacuum would find every table empty, and the plans made for that take seconds over a thousand rows.
    options |= {"autovacuum": "off", "jit": "off"}
    with process_guard.exempt(lambda: migrated.postgres(**options)) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    """A server that this pytest process's tests share. Never stop it."""
    with process_guard.exempt(lambda: Redis(port=REDIS_PORT)) as server:
        yield server


@pytest.fixture(scope="session")
def renew_database(request):
    """A function that replaces Django's database with a new copy of the migrated one."""
    if django_settings.DATABASE_URL:
        request.getfixturevalue("redis_server")
        server = request.getfixturevalue("postgres")

    def renew():
        connections.close_all()
        if django_settings.DATABASE_URL:
            server.drop_database(TEST_DATABASE)
            server.create_database(TEST_DATABASE, template=migrated.TEMPLATE)
        else:
            for file in Path(django_settings.CUTCARD_HOME).glob("cutcard.sqlite3*"):
                file.unlink()
            migrated.copy_sqlite(django_settings.CUTCARD_HOME)

    renew()
    return renew


@pytest.fixture
def django_db_setup(renew_database, request):
    """In place of pytest-django's, which migrates. Most tests roll back; one that commits is cleared away."""
    # Django would first empty each table of a database that is about to be replaced.
    with pytest.MonkeyPatch.context() as patch:  # not the fixture, which a test may undo
        patch.setattr(flush.Command, "handle", lambda *args, **options: None)
        yield
    mark = request.node.get_closest_marker("django_db")
    if (mark and mark.kwargs.get("transaction")) or "transactional_db" in request.fixturenames:
        renew_database()


@pytest.fixture
def camera(db, clock):
    return Camera(clock)
