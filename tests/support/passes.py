"""The suite's two passes: `pytest` on SQLite, and `pytest --postgres` on throwaway PostgreSQL and Redis.

A plugin rather than part of conftest.py, because the servers must be up before Django reads its settings.
"""

import os
import tempfile
from contextlib import ExitStack

import pytest

from tests.support.servers import INSTALL, Postgres, Redis

IN_CI = os.environ.get("CI", "").lower() in ("true", "1")
DATABASE_FIXTURES = {"db", "transactional_db", "live_server"}
OWN_SETTINGS = ("DATABASE_URL", "REDIS_URL", "ALLOWED_HOSTS", "BUSINESS_TIME_ZONE", "CUTCARD_ROLE")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run on throwaway PostgreSQL and Redis servers")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    stack = ExitStack()
    early_config.add_cleanup(stack.close)
    for name in OWN_SETTINGS:
        os.environ.pop(name, None)
    os.environ["CUTCARD_HOME"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="cutcard-home-"))
    os.environ["SECRET_KEY"] = "for-tests-only-" + "0123456789" * 4
    if early_config.known_args_namespace.postgres and not missing_servers():
        os.environ["DATABASE_URL"] = stack.enter_context(Postgres()).url()
        os.environ["REDIS_URL"] = stack.enter_context(Redis()).url()


def missing_servers():
    return Postgres.missing() + Redis.missing()


def pytest_sessionstart(session):
    if session.config.option.postgres and (missing := missing_servers()):
        reason = f"Skipped the PostgreSQL pass: {', '.join(missing)} not found. To install: {INSTALL}"
        pytest.exit(reason, returncode=1 if IN_CI else 0)


def in_this_pass(item):
    if item.get_closest_marker("postgres") or "deployment" in item.fixturenames:
        return item.config.option.postgres
    if item.config.option.postgres:
        uses_database = item.get_closest_marker("django_db") or DATABASE_FIXTURES & set(item.fixturenames)
        return uses_database and not item.get_closest_marker("sqlite")
    return True


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not in_this_pass(item)])
    items[:] = filter(in_this_pass, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if IN_CI and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI. {report.longrepr[2]}"
    return report
