"""Chooses the database that tests run on, and gives each pytest process its own throwaway servers.

A plugin rather than part of conftest.py, because the servers' addresses must be known before Django reads
its settings.
"""

import gc
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import process_guard
from tests.support.servers import INSTALL, Postgres, Redis, free_port

IN_CI = os.environ.get("CI", "").lower() in ("true", "1")
OWN_SETTINGS = ("DATABASE_URL", "REDIS_URL", "ALLOWED_HOSTS", "BUSINESS_TIME_ZONE", "CUTCARD_ROLE")
MISSING = Postgres.missing() + Redis.missing()
NOT_FOUND = f"{', '.join(MISSING)} not found. To install: {INSTALL}"
SYSTEM_TESTS = Path(__file__).parents[1] / "system"
#: Servers start when a test first needs them, on these ports.
POSTGRES_PORT, REDIS_PORT = free_port(), free_port()
TEST_DATABASE = "test"


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run on PostgreSQL, or stop if it is missing")
    parser.addoption("--sqlite", action="store_true", help="run on SQLite, leaving out what needs PostgreSQL")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    options = early_config.known_args_namespace
    if options.postgres and options.sqlite:
        raise pytest.UsageError("Choose --postgres or --sqlite, not both.")
    if MISSING and (options.postgres or IN_CI):
        raise pytest.UsageError(NOT_FOUND)

    gc.set_threshold(20_000)  # importing the tests makes many objects, and frees few
    stack = ExitStack()
    early_config.add_cleanup(stack.close)
    for name in OWN_SETTINGS:
        os.environ.pop(name, None)
    os.environ["CUTCARD_HOME"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="cutcard-home-"))
    os.environ["SECRET_KEY"] = "for-tests-only-" + "0123456789" * 4
    if not (options.sqlite or MISSING):
        os.environ["DATABASE_URL"] = f"postgres://cutcard@127.0.0.1:{POSTGRES_PORT}/{TEST_DATABASE}"
        os.environ["REDIS_URL"] = f"redis://127.0.0.1:{REDIS_PORT}/0"
    sys.addaudithook(process_guard.check)


def pytest_collection_finish():
    gc.freeze()  # or each full collection would go through every imported module again


def pytest_terminal_summary(terminalreporter, config):
    if MISSING and not config.option.sqlite:
        terminalreporter.write_line(f"The tests ran on SQLite, because {NOT_FOUND}", yellow=True)


def needs_postgres(item):
    return item.get_closest_marker("postgres") or {"postgres", "killable_deployment"} & set(item.fixturenames)


def time_limit_s(item):
    mark = item.get_closest_marker("timeout")
    return mark.args[0] if mark else 0


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    on_postgres = list(filter(needs_postgres, items))
    if config.option.sqlite:
        config.hook.pytest_deselected(items=on_postgres)
        items[:] = [item for item in items if not needs_postgres(item)]
    elif MISSING:
        for item in on_postgres:
            item.add_marker(pytest.mark.skip(reason=NOT_FOUND))
    yield
    # A test with a longer time limit is a slow one. Started first, it runs beside the others.
    items.sort(key=time_limit_s, reverse=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with process_guard.processes(allowed=item.path.is_relative_to(SYSTEM_TESTS)):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if IN_CI and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI. {report.longrepr[2]}"
    return report
