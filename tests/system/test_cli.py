import os
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support import migrated
from tests.support.servers import free_port, wait_for

SECRET_KEY = "0123456789abcdef" * 4


def one_line_failure(result):
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    return line


def test_help_needs_no_secret_and_creates_nothing(installation):
    result = installation.run("--help", DATABASE_URL="nonsense")
    assert re.search(r"addsource +Add a source", result.stdout)
    assert os.listdir(installation.home) == []


def test_the_version_is_cutcards_and_not_djangos(installation):
    assert installation.cutcard("--version") == version("cutcard")


def test_an_audit_of_no_books_says_so(installation):
    migrated.copy_sqlite(installation.home)
    assert "The ledger is empty" in installation.run("audit").stderr


def test_a_server_is_not_ready_until_its_database_is_migrated(installation, postgres, redis_server):
    installation.env |= {
        "DATABASE_URL": postgres.create_database("unmigrated"),
        "REDIS_URL": redis_server.url(),
        "SECRET_KEY": SECRET_KEY,
    }
    web = installation.start("serve", "--workers", 2)
    answer = web.http.get("/readyz")
    assert (answer.status_code, "cutcard migrate" in answer.text) == (503, True)
    postgres.drop_database("unmigrated")
    postgres.create_database("unmigrated", template=migrated.TEMPLATE)  # which `cutcard migrate` made
    wait_for(web.reaches_services)


def test_two_first_commands_share_one_new_home(installation):
    with ThreadPoolExecutor() as pool:
        code = "from django.conf import settings; print(settings.SECRET_KEY)"
        first, second = pool.map(installation.python, [code, code])
    home = Path(installation.home)
    assert first == second == (home / "secret-key").read_text()
    assert (home / "secret-key").stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(home / "cutcard.sqlite3")) as database:
        assert database.execute("SELECT count(*) FROM auth_user").fetchone() == (0,)
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"REDIS_URL": "redis://127.0.0.1:1"}, "SECRET_KEY must be set"),
        ({"DATABASE_URL": "mysql://x", "SECRET_KEY": SECRET_KEY}, "DATABASE_URL must look like"),
        ({"DATABASE_URL": "postgres://x/y?sslmod=require", "SECRET_KEY": SECRET_KEY}, 'option "sslmod"'),
        ({"REDIS_URL": "redis://127.0.0.1:1", "SECRET_KEY": SECRET_KEY}, "DATABASE_URL must be set"),
        ({"REDIS_URL": "redis://127.0.0.1:1/cutcard", "SECRET_KEY": SECRET_KEY}, "its database by number"),
        ({"ALLOWED_HOSTS": "[::1],https://example.com"}, "'https://example.com'"),
        ({"ALLOWED_HOSTS": "example.com:8000"}, "no scheme or port"),
        ({"LIVENESS_FILE": "missing/alive"}, "LIVENESS_FILE"),
        ({"BUSINESS_TIME_ZONE": "Manila"}, "BUSINESS_TIME_ZONE"),
        ({"API_THREADS": "many"}, "API_THREADS"),
        ({"LOG_LEVEL": "loud"}, "LOG_LEVEL"),
        ({"SECURE_COOKIES": "ture"}, "SECURE_COOKIES"),
    ],
)
def test_a_bad_setting_stops_the_start_and_is_named(installation, variables, cause):
    assert cause in one_line_failure(installation.run("serve", **variables))


@pytest.mark.parametrize(
    ("name", "scheme"), [("DATABASE_URL", "postgres"), ("REDIS_URL", "redis"), ("EMAIL_URL", "smtp")]
)
def test_a_slash_in_a_password_is_explained_and_not_quoted(installation, name, scheme):
    url = {name: f"{scheme}://cutcard:hunter/hunter@127.0.0.1/0"}
    line = one_line_failure(installation.run("check", SECRET_KEY=SECRET_KEY, **url))
    assert (name in line, "percent-encoded" in line, "hunter" in line) == (True, True, False)


def test_an_unreachable_database_is_one_line_without_its_password(installation):
    url = f"postgres://cutcard:hunter2@127.0.0.1:{free_port()}/cutcard"
    line = one_line_failure(installation.run("migrate", DATABASE_URL=url, SECRET_KEY=SECRET_KEY))
    assert "the database is unavailable" in line
    assert "hunter2" not in line


def test_the_defaults_pass_the_deployment_checks(installation):
    url = f"postgres://cutcard@127.0.0.1:{free_port()}/cutcard"
    result = installation.run(
        "check", "--deploy", "--fail-level", "WARNING", DATABASE_URL=url, SECRET_KEY=SECRET_KEY
    )
    assert result.returncode == 0, result.stderr


def test_a_home_has_one_server_and_a_port_has_one_listener(embedded):
    assert "Another server" in one_line_failure(embedded.run("serve", "--port", 0))
    assert "--port" in one_line_failure(embedded.run("serve", "--port", embedded.web.http.base_url.port))


def test_the_mail_server_comes_from_the_environment(installation):
    migrated.copy_sqlite(installation.home)
    code = "from django.conf import settings as s; print(s.EMAIL_HOST, s.EMAIL_PORT, s.EMAIL_USE_TLS)"
    shown = installation.run("shell", "--no-imports", "-c", code, EMAIL_URL="smtp+tls://u:p@localhost:587")
    assert shown.stdout.split() == ["localhost", "587", "True"]
    assert "EMAIL_URL must look like" in installation.run("check", EMAIL_URL="localhost").stderr
