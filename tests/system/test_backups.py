import os
import shutil
import subprocess
from pathlib import Path

import pytest
from django.core.management import CommandError
from django.db import connection
from django.utils.timezone import now

from cutcard.ops import backups
from tables import outbound_pause
from tables.models import Incident, Source
from tests.support.casino import Casino
from tests.support.installations import QuickInstallation
from tests.support.servers import find_program, wait_for
from tests.support.studio import BANKER_SIX

BOOKS = """
from django.db import IntegrityError
from settlement.models import Bet, Entry, Wallet
print(list(Wallet.objects.values_list("balance", "in_play")))
print(list(Bet.objects.order_by("pk").values_list("status")))
try:
    Entry.objects.update(amount=1)
except IntegrityError:
    print("guarded")
"""
PLAY_ON = """
from django.utils import timezone
from settlement import cursors, ledger, statements
from settlement.models import Player
from tables import outbound_pause
print(outbound_pause.is_paused())
player = Player.objects.get()
for key in "ab":
    ledger.transfer(player, amount=7, key=key, now=timezone.now())
try:
    statements.follow(player.operator_id, after={lost}, limit=9)
except cursors.CursorLost as lost:
    print(lost.restart_after)
    rest = statements.follow(player.operator_id, after=lost.restart_after, limit=9)
    print([row.amount for row in rest.entries])
"""


@pytest.fixture
def elsewhere(running):
    """A new, empty installation of the same kind."""
    variables = {}
    if "DATABASE_URL" in running.env:
        running.env["PATH"] = (
            f"{Path(find_program('initdb')).resolve().parent}{os.pathsep}{os.environ['PATH']}"
        )
        variables = {name: running.env[name] for name in ("PATH", "SECRET_KEY")}
        variables["DATABASE_URL"] = running.postgres.create_database("restored")
    with QuickInstallation(**variables) as installation:
        yield installation


def refusal(installation, *arguments):
    result = installation.run(*arguments)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def test_a_backup_taken_mid_round_restores_whole_and_passes_the_audit(running, elsewhere, tmp_path):
    file, cut_short = tmp_path / "night's backup", tmp_path / "cut short"
    with Casino(running) as casino:
        bets = [{"spot": "banker", "stake": 1000}]
        casino.call(casino.token, "POST", "bets", {"round": casino.open(), "bets": bets})
        casino.result(BANKER_SIX)
        wait_for(lambda: casino.read("me")["balance"] == 100_950)
        casino.call(casino.token, "POST", "bets", {"round": casino.open(), "bets": bets})
        running.cutcard("backup", file)
        kept = casino.call(casino.key, "GET", "operator/transactions")["cursor"]
        casino.call(casino.key, "POST", "operator/players/alice/transfers", {"amount": 1})
        lost = casino.call(casino.key, "GET", "operator/transactions")["cursor"]

    assert file.stat().st_mode & 0o077 == 0
    assert "exists already" in refusal(running, "backup", file)
    assert "not empty" in refusal(running, "restore", file)
    cut_short.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    refusal(elsewhere, "restore", cut_short)

    restored = elsewhere.run("restore", file)
    assert (restored.returncode, restored.stdout) == (0, "The audit is clean.\n")
    assert restored.stderr.endswith("run `cutcard outbound resume`.\n")
    assert elsewhere.python(BOOKS) == "[(99950, 1000)]\n[('won',), ('open',)]\nguarded"
    assert elsewhere.python(PLAY_ON.format(lost=lost)) == f"True\n{kept}\n[7, 7]"

    # A copy that is made without `cutcard restore` finds out for itself.
    if "DATABASE_URL" in running.env:
        elsewhere.env["DATABASE_URL"] = url = running.postgres.create_database("restored_by_hand")
        subprocess.run([find_program("pg_restore"), f"--dbname={url}", file], check=True)
    else:
        shutil.rmtree(elsewhere.home)
        os.mkdir(elsewhere.home)
        shutil.copy(file, Path(elsewhere.home, "cutcard.sqlite3"))
    assert elsewhere.python(PLAY_ON.format(lost=lost)) == f"True\n{kept}\n[7, 7]"


def test_a_home_that_was_never_used_is_not_backed_up_as_if_it_were(installation, tmp_path):
    assert "empty" in refusal(installation, "backup", tmp_path / "backup")
    assert list(tmp_path.iterdir()) == []


def test_a_missing_folder_is_named(installation):
    assert "There is no folder nightly." in refusal(installation, "backup", "nightly/cutcard.dump")


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    """Put a shell script on the PATH in place of a PostgreSQL program, which the script has as $REAL."""
    real = Path(find_program("initdb")).resolve().parent
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path), str(real), os.environ["PATH"]]))

    def replace(program, script):
        (tmp_path / program).write_text(f"#!/bin/sh\nREAL='{real / program}'\n{script}\n")
        (tmp_path / program).chmod(0o700)

    return replace


@pytest.mark.postgres
@pytest.mark.parametrize("version", ["9.6.24", "99.1"])
def test_a_pg_dump_whose_backup_might_not_restore_is_refused(db, pretend, tmp_path, version):
    pretend("pg_dump", f"echo 'pg_dump (PostgreSQL) {version}'")
    with pytest.raises(CommandError, match="cannot be trusted"):
        backups.back_up(tmp_path / "backup")
    assert not list(tmp_path.glob("backup*"))


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_a_newer_pg_restore_restores_to_an_older_server(pretend, tmp_path):
    Source.objects.create(name="Étoile 星")
    backups.back_up(tmp_path / "backup")
    connection.cursor().execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    pretend("pg_restore", 'echo "SET transaction_timeout = 0;"; exec "$REAL" "$@"')
    backups.restore(tmp_path / "backup")
    assert Source.objects.get().name == "Étoile 星"
    assert outbound_pause.is_paused()
    assert Incident.objects.create(first_at=now(), last_at=now()).pk > 10**12
