"""An installation that a release made is restored, migrated, audited and played on.

`tests/release/make_installation.py` recorded each one. This file uses only commands, HTTP and SQL, so it does
not depend on where Cutcard's Python code lives.
"""

import json
import lzma
import os
import re
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import psycopg
import pytest
from django_otp.oath import totp

from tests.support.installations import Installation
from tests.support.servers import find_program, wait_for

RELEASES = sorted(file.parent for file in Path(__file__).parents[1].glob("release/*/installation.json"))
BANKER_WINS = {
    "cards": {"P1": "2C", "B1": "4H", "P2": "3D", "B2": "2S", "P3": "10S"},
    "player": 5,
    "banker": 6,
    "winner": "B",
    "playerPair": False,
    "bankerPair": False,
}
#: Each row of these has a page in the back office.
TABLES_WITH_PAGES = [
    *("rounds_blackjackround", "rounds_round", "rounds_visionmessage"),
    *("settlement_adjustment", "settlement_dispute", "settlement_operator", "settlement_player"),
    *("settlement_refusedbet", "tables_incident", "tables_source", "tables_sourcetable"),
    *("tables_staffaction", "tables_table"),
]
#: Release 1 kept these readable. They are now encrypted, or stored as digests.
NOW_HIDDEN = {
    ("django_session", "session_key"),
    ("otp_static_statictoken", "token"),
    ("otp_totp_totpdevice", "key"),
    *(("tables_alertchannel", column) for column in ("address", "signing_secret")),
    ("tables_source", "mqtt_password"),
}
READ_SECRETS = """
import json
from tables.models import AlertChannel, AuthenticatorApp, RecoveryCode, Source
print(json.dumps([
    *(each.code for each in RecoveryCode.objects.all()),
    *(each.bin_key.hex() for each in AuthenticatorApp.objects.all()),
    *(text for each in AlertChannel.objects.all() for text in (each.address, each.signing_secret)),
    *(each.mqtt_password for each in Source.objects.all()),
]))
"""
REPORTS = ["balances", "corrections", "mispays", "returns", "revenue", "wins"]


class Database:
    """Plain SQL on SQLite or PostgreSQL. Nothing is ever committed."""

    def __init__(self, connection, list_tables):
        self.connection = connection
        self.columns = {
            table: [column[0] for column in connection.execute(f'SELECT * FROM "{table}"').description]
            for (table,) in connection.execute(list_tables).fetchall()
        }

    @classmethod
    def sqlite(cls, file):
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        return cls(sqlite3.connect(file), tables)

    @classmethod
    def postgres(cls, url):
        return cls(psycopg.connect(url), "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")

    def rows(self, table, columns):
        # With the table's name, because SQLite reads an unknown quoted column as a string.
        names = ", ".join(f'"{table}"."{column}"' for column in columns)
        rows = self.connection.execute(f'SELECT {names} FROM "{table}"')
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def refuses(self, statement):
        """Return whether a guard trigger stops the statement."""
        try:
            self.connection.execute(statement)
        except (sqlite3.IntegrityError, psycopg.IntegrityError) as error:
            return "refuses this" in str(error)
        finally:
            self.connection.rollback()
        return False

    def close(self):
        self.connection.close()


class Upgraded:
    """The server after the upgrade, called with the tokens and keys from before it."""

    def __init__(self, http, facts):
        self.http, self.facts = http, facts
        self.tokens = {name: player["token"] for name, player in facts["players"].items()}
        self.balances = {name: player["balance"] for name, player in facts["players"].items()}
        self.last_event = facts["open_round"]["event"]

    def call(self, token, path, body=None, key="after-the-upgrade"):
        headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": key}
        return self.http.request("POST" if body else "GET", path, json=body, headers=headers)

    def api(self, token, route, body=None, **options):
        response = self.call(token, f"/api/v1/{route}", body, **options)
        assert response.is_success, f"{route}: {response.text}"
        return response.json()

    def read(self, route, player="alice"):
        return self.api(self.tokens[player], route)

    def post_event(self, event):
        """Return the status of its ack."""
        response = self.call(self.facts["source_token"], "/ingest/v1/events", event)
        assert response.is_success, response.text
        return response.json()["acks"][0]["status"]

    def send(self, type, data, **envelope):
        """Send the baccarat table's next event."""
        seq = self.last_event["seq"]
        news = {"type": type, "data": data, "seq": seq + 1, "prev": seq, "ts": stamp(), **envelope}
        self.last_event = self.last_event | news
        assert self.post_event(self.last_event) == "accepted"

    def wait_for_round(self, round_id, status):
        wait_for(lambda: self.read(f"rounds/{round_id}")["status"] == status)

    def assert_balances_moved(self, **changes):
        self.balances = {name: balance + changes.get(name, 0) for name, balance in self.balances.items()}
        assert {name: self.read("me", name)["balance"] for name in self.balances} == self.balances


class Browser(httpx.Client):
    def page(self, path):
        response = self.get(path)
        assert response.status_code == 200, path
        return response.text

    def submit(self, path, **fields):
        response = self.post(path, data={"csrfmiddlewaretoken": self.cookies["csrftoken"], **fields})
        assert response.status_code == 302, response.text

    def sign_in(self, name, password, code):
        self.page("/admin/login/")
        self.submit("/admin/login/", username=name, password=password)
        assert self.get("/admin/settlement/dispute/").is_redirect, "The password alone must not be enough."
        self.submit("/admin/second-factor/", code=code())


def stamp(seconds=0):
    moment = datetime.now(UTC) + timedelta(seconds=seconds)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def test_release_1_is_recorded():
    assert "1" in [release.name for release in RELEASES]


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: f"release-{folder.name}")
def test_an_installation_of_a_release_is_upgraded_and_played_on(release, kind, request, tmp_path):
    facts = json.loads((release / "installation.json").read_text())[kind]
    backup = tmp_path / "backup"
    backup.write_bytes(lzma.decompress((release / f"{kind}.backup.xz").read_bytes()))

    with Installation(SECRET_KEY=facts["secret_key"], EMAIL_URL="") as installation:
        if kind == "postgres":
            old_url, new_url = prepare_postgres(request.getfixturevalue("postgres"), installation, backup)
        assert installation.cutcard("restore", backup) == "The audit is clean."

        if kind == "postgres":
            old, new = Database.postgres(old_url), Database.postgres(new_url)
        else:
            old, new = Database.sqlite(backup), Database.sqlite(Path(installation.home, "cutcard.sqlite3"))
        with closing(old), closing(new):
            check_every_row_is_kept(old, new)
            check_history_is_still_guarded(old, new)
            check_secrets_are_kept_and_hidden(old, new, installation)
            bets = old.rows("settlement_bet", ["id", "status", "returned"])
            ids = {table: [row["id"] for row in old.rows(table, ["id"])] for table in TABLES_WITH_PAGES}

        installation.cutcard("setoperator", "Casino", "--set", "credit_limit=5000")
        assert "are paused" in installation.cutcard("outbound")
        assert installation.cutcard("outbound", "resume") == "Outbound calls are being sent."
        web = installation.start("serve")
        installation.callback(lambda: print(web.log))  # which pytest shows if the test failed
        play_on(web, facts, ids, bets)
        assert "Traceback" not in web.log
        assert installation.cutcard("audit") == "The audit is clean."


def prepare_postgres(postgres, installation, backup):
    """Return the URLs of a database that holds the backup as it is, and of the installation's empty one."""
    old_url, new_url = (postgres.create_database(f"upgrade_{os.urandom(4).hex()}") for _ in range(2))
    programs = Path(find_program("initdb")).resolve().parent
    subprocess.run([programs / "pg_restore", "--no-owner", f"--dbname={old_url}", backup], check=True)
    installation.env |= {"DATABASE_URL": new_url, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    return old_url, new_url


def check_every_row_is_kept(old, new):
    """A migration may add tables, columns and rows. One that changes old values needs an exception here."""
    removed = {"auth_group_permissions": grants_that_moved_to_account_manager(old)}
    removed["otp_static_statictoken"] = old.rows("otp_static_statictoken", ["id", "device_id"])
    attempts = old.rows("axes_accessattempt", old.columns["axes_accessattempt"])
    removed["axes_accessattempt"] = [row for row in attempts if row["username"] == "nobody"]
    for table, columns in old.columns.items():
        columns = [column for column in columns if (table, column) not in NOW_HIDDEN]
        kept = new.rows(table, columns)
        assert [row for row in old.rows(table, columns) if row not in kept] == removed.get(table, []), table


def check_secrets_are_kept_and_hidden(old, new, installation):
    values = [(table, row[column]) for table, column in NOW_HIDDEN for row in old.rows(table, [column])]
    kept = json.loads(installation.python(READ_SECRETS))
    assert sorted(kept) == sorted(value for table, value in values if table != "django_session")

    stored = repr([new.rows(table, columns) for table, columns in new.columns.items()]).encode()
    stored += b"".join(file.read_bytes() for file in Path(installation.home).glob("cutcard.sqlite3*"))
    if isinstance(new.connection, psycopg.Connection):
        samples = "SELECT most_common_vals::text, histogram_bounds::text FROM pg_stats"
        stored += repr(new.connection.execute(samples).fetchall()).encode()
    secrets = [value for _, value in values if value and "@" not in value]
    assert len(secrets) > 30
    assert [secret for secret in secrets if secret.encode() in stored] == []


def grants_that_moved_to_account_manager(old):
    finance = [row["id"] for row in old.rows("auth_group", ["id", "name"]) if row["name"] == "Finance"]
    moved = [
        row["id"]
        for row in old.rows("auth_permission", ["id", "codename"])
        if re.fullmatch("(add|change|delete)_(currency|operator|operatorkey)", row["codename"])
    ]
    grants = old.rows("auth_group_permissions", old.columns["auth_group_permissions"])
    return [row for row in grants if row["group_id"] in finance and row["permission_id"] in moved]


def check_history_is_still_guarded(old, new):
    """SQLite drops a table's triggers silently when a migration rebuilds the table."""
    statements = [f'DELETE FROM "{table}"' for table in old.columns]
    for table, columns in old.columns.items():
        statements += [f'UPDATE "{table}" SET "{column}" = "{column}"' for column in columns]
    guarded = list(filter(old.refuses, statements))
    assert 'UPDATE "settlement_entry" SET "amount" = "amount"' in guarded
    assert [statement for statement in guarded if not new.refuses(statement)] == []
    if isinstance(new.connection, psycopg.Connection):
        tables = {statement.split('"')[1] for statement in guarded}
        triggers = {row["tgname"] for row in new.rows("pg_trigger", ["tgname"])}
        assert {f"{table}_no_truncate" for table in tables} <= triggers


def play_on(web, facts, ids, bets):
    server = Upgraded(web.http, facts)
    check_waiting_work_is_done(server)
    check_old_bets_are_in_the_feed(server, bets)
    check_old_transfers_count_against_the_credit_limit(server)
    check_old_requests_are_not_applied_twice(server)
    check_the_api_reads_old_rows(server, ids["rounds_round"])
    check_the_open_round_is_paid(server)
    check_a_new_round_is_played(server)
    with Browser(base_url=web.url, timeout=30, trust_env=False) as browser:
        check_finance_decides_the_open_disputes(server, browser)
    with Browser(base_url=web.url, timeout=30, trust_env=False) as browser:
        check_an_auditor_opens_every_old_row(server, browser, ids)


def check_waiting_work_is_done(server):
    server.wait_for_round(server.facts["unapplied_round"], "settled")
    server.assert_balances_moved(bob=800)  # 400 on the tiger
    blackjack = server.facts["unapplied_blackjack_round"]
    wait_for(lambda: server.call(blackjack["token"], blackjack["path"]).status_code == 200)


def check_old_bets_are_in_the_feed(server, bets):
    key = server.facts["operator_key"]
    *old, settled_since = server.api(key, "operator/bets")["results"]
    assert len(old) == len(bets)
    assert {row["id"]: (row["status"], row["returned"]) for row in old} == {
        bet["id"]: (bet["status"], bet["returned"]) for bet in bets
    }
    times = [row["settled_at"] or row["placed_at"] for row in old]
    assert (times, settled_since["returned"]) == (sorted(times), 800)

    day = server.facts["day"]
    settled = [
        row for row in old if row["status"] != "refunded" and (row["settled_at"] or "").startswith(day)
    ]
    totals = server.api(key, f"operator/summary?day={day}")["results"]
    assert sum(row["stake"] for row in settled) == sum(total["staked"] for total in totals) > 0


def check_old_transfers_count_against_the_credit_limit(server):
    """Of 5,000 base units, 2,020.00 FUN has used 2,020, and 950.00 EUR has used 1,900."""
    route = "/api/v1/operator/players/alice/transfers"
    refusal = server.call(server.facts["operator_key"], route, {"amount": 108_001}).json()
    assert (refusal["code"], "leaves 108000 " in refusal["detail"]) == ("CREDIT_LIMIT", True)


def check_old_requests_are_not_applied_twice(server):
    for old in server.facts["requests"]:
        answer = server.api(old["token"], old["route"], old["body"], key=old["key"])
        assert includes(answer, old["answer"]), (answer, old["answer"])
    assert server.post_event(server.last_event) == "duplicate"
    server.assert_balances_moved()


def includes(new, old):
    """Return whether two JSON values are equal, apart from fields that only the new one has."""
    if isinstance(new, dict) and isinstance(old, dict):
        return all(name in new and includes(new[name], value) for name, value in old.items())
    if isinstance(new, list) and isinstance(old, list):
        return len(new) == len(old) and all(map(includes, new, old))
    return new == old


def check_the_api_reads_old_rows(server, round_ids):
    tables = [table["code"] for table in server.read("tables")["results"]]
    assert {"B1", "B2", "D1", "N1"} <= set(tables)
    for code in tables:
        server.read(f"tables/{code}/roads")
        assert server.read(f"tables/{code}/rounds")["results"]
    for round_id in round_ids:
        server.read(f"rounds/{round_id}")
    for route in ("bets", "me/transactions", "me/disputes"):
        assert server.read(route, "bob")["results"]
    assert server.read("me/limits", "carol")["limits"]
    assert server.call(server.facts["expired_token"], "/api/v1/me").status_code == 401

    since = server.api(server.facts["operator_key"], f"operator/transactions?after={server.facts['cursor']}")
    assert [row["amount"] for row in since["results"]] == [800]


def check_the_open_round_is_paid(server):
    round_id = server.facts["open_round"]["id"]
    server.wait_for_round(round_id, "held")  # its result has long been overdue
    server.send("round.result", {"rev": 1, "complete": True, "result": BANKER_WINS})
    server.wait_for_round(round_id, "settled")
    server.assert_balances_moved(alice=3900)  # 2,000 on the banker; Bob had 700 on the player


def check_a_new_round_is_played(server):
    deposit = {"amount": 3000}
    server.api(server.facts["operator_key"], "operator/players/carol/transfers", deposit)
    number = server.last_event["round"] + 1
    server.send("round.open", {"closesAt": stamp(60)}, round=number, roundKey="after-the-upgrade")
    wait_for(lambda: server.read("tables/B1")["round"]["number"] == number)
    round_id = server.read("tables/B1")["round"]["id"]
    slip = {"round": round_id, "bets": [{"spot": "banker", "stake": 1000}]}
    server.api(server.tokens["carol"], "bets", slip)
    server.assert_balances_moved(carol=3000 - 1000)
    server.send("round.result", {"rev": 1, "complete": True, "result": BANKER_WINS})
    server.wait_for_round(round_id, "settled")
    server.assert_balances_moved(carol=1950)


def check_finance_decides_the_open_disputes(server, browser):
    account = server.facts["staff"]["finance"]
    browser.sign_in("finance", account["password"], lambda: f"{totp(bytes.fromhex(account['totp_key'])):06}")

    dispute = server.facts["open_dispute"]
    path = f"/admin/settlement/dispute/{dispute['id']}"
    page = browser.page(f"{path}/change/")
    assert "Asked for the footage." in page
    basis = re.search(r'name="basis" value="([^"]*)"', page)[1]
    browser.submit(f"{path}/decide/", choice=f"accept-{dispute['revision']}", basis=basis, reason="Seen.")
    server.assert_balances_moved(alice=-1950, bob=1000)  # 1,000 on the banker and 500 on the player
    assert server.read(f"rounds/{dispute['round']}")["result"]["winner"] == "P"

    path = f"/admin/settlement/dispute/{server.facts['finding_dispute']}"
    assert "OVERPAID" in browser.page(f"{path}/change/")
    browser.submit(f"{path}/confirm/", reason="Seen.")
    assert "The finding was confirmed." in browser.page(f"{path}/change/")


def check_an_auditor_opens_every_old_row(server, browser, ids):
    account = server.facts["staff"]["auditor"]
    browser.sign_in("auditor", account["password"], lambda: account["recovery_code"])
    for table, row_ids in ids.items():
        path = f"/admin/{table.replace('_', '/')}/"
        browser.page(path)
        for row_id in row_ids:
            browser.page(f"{path}{row_id}/change/")
    browser.page("/admin/board/")
    day = server.facts["day"]
    for report in REPORTS:
        browser.page(f"/admin/reports/{report}/?first={day}&last={day}&currency=FUN")
