"""`cutcard check FILE`."""

import json
import os

from tests.support.events import example, log_of


def test_the_command_reads_standard_input_and_touches_no_data(installation):
    good = log_of(example("round.open"), example("round.close"))
    result = installation.run("check", "-", "--json", stdin=good, DATABASE_URL="nonsense")
    ack = {"line": 2, "table": "T1", "seq": 2, "status": "accepted", "lastSeq": 2, "notices": []}
    assert (result.returncode, json.loads(result.stdout.splitlines()[1])) == (0, ack)

    result = installation.run("check", "-", stdin=good.replace('"betSeconds": 20', '"betSeconds": 0'))
    assert (result.returncode, os.listdir(installation.home)) == (1, [])
    assert result.stdout.splitlines() == [
        "line 1: T1 seq 1 round.open: rejected",
        "  INVALID_EVENT at data.betSeconds: betSeconds must be an integer of 1 to 600",
        "line 2: T1 seq 2 round.close: accepted",
    ]
    assert "1 of 2, the first on line 1" in result.stderr


def test_a_warning_fails_only_a_strict_check(installation):
    log = log_of(example("round.close") | {"data": None})
    lenient, strict = (installation.run("check", "-", *flags, stdin=log) for flags in ([], ["--strict"]))
    assert (lenient.returncode, strict.returncode) == (0, 1)
    assert lenient.stdout.splitlines()[1] == "  warning NONSTANDARD_VALUE: data should be {}, not null"
