import io
import json

import pytest
from django.core.management import CommandError, call_command

from tests.support.blackjack import OTHER_NAMES, encode, hand, in_other_names, message, seat

NATURAL = encode(message(seat(hand("AH KD"))))


@pytest.fixture
def run(tmp_path):
    def run(data, *arguments):
        (tmp_path / "rounds.json").write_bytes(data)
        call_command("blackjack", str(tmp_path / "rounds.json"), *arguments)

    return run


def units(printed):
    return [json.loads(line)["seats"][0]["hands"][0]["units"] for line in printed.splitlines()]


def test_set_changes_the_rules(run, capsys):
    run(NATURAL)
    run(NATURAL, "--set", "blackjack_pays=6:5", "--set", "min_certainty=0.8")
    assert units(capsys.readouterr().out) == ["1.5", "1.2"]


def test_a_dash_reads_standard_input(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(NATURAL)))
    call_command("blackjack", "-", "--table", "BJ7")
    assert json.loads(capsys.readouterr().out)["table"] == "BJ7"


def test_bad_lines_are_named_and_the_good_ones_still_printed(run, capsys):
    with pytest.raises(CommandError, match="2 of 4"):
        run(b"\n".join([NATURAL, NATURAL[:40], encode(message(phase="EMPTY")), NATURAL]))
    out, err = capsys.readouterr()
    assert units(out) == ["1.5", "1.5"]
    assert [line.split(":")[0] for line in err.splitlines()] == ["line 2", "line 3"]


def test_sensor_noise_prints_no_outcome_and_is_no_error(run, capsys):
    run(encode(message(phase="ROUND_CANCELED")))
    out, err = capsys.readouterr()
    assert (out, "sensor noise" in err) == ("", True)


@pytest.mark.parametrize("setting", ["decks=6", "soft_17", "soft_17=draw", "min_certainty=nan"])
def test_a_bad_setting_is_named(run, setting):
    with pytest.raises(CommandError, match=setting.partition("=")[0]):
        run(NATURAL, "--set", setting)


def test_a_mapping_file_reads_another_cameras_names(run, tmp_path, capsys):
    mapping, sent = tmp_path / "mapping.json", encode(in_other_names(json.loads(NATURAL)))
    mapping.write_text(json.dumps(OTHER_NAMES), encoding="utf-8-sig")
    run(sent, "--mapping", str(mapping))
    assert units(capsys.readouterr().out) == ["1.5"]
    for text, cause in [("{", "is not JSON"), ('{"cards": {"X": "Y"}}', "cards: Y is no card")]:
        mapping.write_text(text)
        with pytest.raises(CommandError, match=cause):
            run(sent, "--mapping", str(mapping))


def test_an_empty_or_absent_file_is_an_error(run, tmp_path):
    with pytest.raises(CommandError, match="no messages"):
        run(b"\n")
    with pytest.raises(CommandError, match="Cannot read"):
        call_command("blackjack", str(tmp_path / "absent.json"))
