"""Released Python names work as they did, with a warning. `tests/release` checks that none is missing."""

import re
import sys
from datetime import UTC, datetime
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name
from unittest import mock

import pytest
from django.utils.module_loading import import_string

from common import errors, locks, renames
from cutcard.live.bus import RedisBus
from cutcard.simulator.faults import Fault
from cutcard.simulator.feed_client import FeedClient
from cutcard.simulator.script import Script
from rounds import betting
from rounds.games import GAMES
from rounds.locked_stream import lock_stream
from tests.release import contracts

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def not_imported_yet():
    """Python imports a module once, so only the first import of an old one warns."""
    for name in renames.MODULES:
        parent, _, child = name.rpartition(".")
        if sys.modules.pop(name, None) and parent in sys.modules:
            vars(sys.modules[parent]).pop(child, None)


def test_a_moved_module_warns_at_the_line_that_imports_it():
    with pytest.warns(DeprecationWarning, match="renamed tables.locks to common.locks") as warned:
        from tables.locks import for_bet
    assert for_bet is locks.for_bet
    assert [warning.filename for warning in warned] == [__file__]


def test_a_module_of_a_moved_package_is_imported_in_each_of_pythons_ways():
    with pytest.warns(DeprecationWarning, match="settlement.api"):
        import settlement.api.doors
    from settlement.api import doors

    assert doors is settlement.api.doors is import_module("cutcard.api.base_views")
    assert not hasattr(import_module("cutcard.api"), "doors")


def test_a_star_import_brings_the_old_names():
    names = {}
    with pytest.warns(DeprecationWarning, match="tables.problems"):
        exec("from tables.problems import *", names)
    assert (names["Refusal"], names["response"]) == (errors.Refusal, errors.problem_response)


def test_a_renamed_function_is_still_found_in_its_module():
    with pytest.warns(DeprecationWarning, match="betting.tend to rounds.betting.close_if_over") as warned:
        assert betting.tend is betting.close_if_over
    assert [warning.filename for warning in warned] == [__file__]


def test_a_function_that_left_its_module_is_still_found_there():
    with pytest.warns(DeprecationWarning, match="Cutcard has renamed tables.clocks"):
        from tables.clocks import stamp
    assert stamp is resolve_name("common.times:iso_time")


@pytest.mark.filterwarnings("ignore:Cutcard has renamed")
def test_no_old_name_has_been_given_to_something_else():
    assert [old for old, new in renames.NAMES.items() if resolve_name(old) != resolve_name(new)] == []


def test_a_name_that_never_existed_is_still_an_error():
    with pytest.warns(DeprecationWarning, match="tables.locks"):
        old = import_module("tables.locks")
    assert not hasattr(old, "nothing")
    assert not hasattr(betting, "nothing")
    with pytest.raises(ModuleNotFoundError):
        import_module("tables.nothing")


def test_an_old_module_is_the_new_one_so_a_value_set_on_it_takes_effect():
    with pytest.warns(DeprecationWarning, match="tables.throttle"):
        assert import_module("tables.throttle") is import_module("common.throttling")


def test_a_script_that_uses_a_desk_works(studio):
    def script():
        from rounds.desk import Desk, open_desk

        with open_desk(studio.source_table.pk, now=studio.clock()) as desk:
            assert isinstance(desk, Desk)
            desk.fault(seq=1, code="BY_SCRIPT", message="A script was here.")
            betting.close(desk=desk, round_=desk.stream.round)
            Desk.announce(desk, "table.status")

    studio.open()
    with pytest.warns(DeprecationWarning, match="Cutcard has renamed") as warned:
        script()
    assert {warning.filename for warning in warned} == {__file__}
    assert (studio.round.status, studio.incidents, studio.notices) == ("closed", ["BY_SCRIPT"], ["BY_SCRIPT"])
    assert [message["type"] for message in studio.pushed[-2:]] == ["round.close", "table.status"]


def test_each_old_method_of_a_desk_leads_to_one_with_the_same_parameters(studio):
    released = contracts.read(contracts.releases()[0], contracts.python_api)
    with lock_stream(studio.source_table.pk, now=studio.clock()) as locked:
        for old, path in renames.MEMBERS["rounds.locked_stream:LockedStream"].items():
            method = attrgetter(path)(locked).__func__
            assert contracts.parameters_text(method, takes_self=True) == released[f"rounds.desk:Desk.{old}"]


def test_an_old_property_and_a_constructors_old_keyword_work():
    bus = RedisBus("redis://127.0.0.1:1")
    with pytest.warns(DeprecationWarning, match="RedisBus.resting to RedisBus.backing_off"):
        assert bus.resting is bus.backing_off is False
    with pytest.warns(DeprecationWarning, match="parting_seconds"):
        client = FeedClient("http://127.0.0.1:1", "token", parting_seconds=7)
    assert client._shutdown_seconds == 7


def test_an_old_attribute_is_read_and_set():
    bus = RedisBus("redis://127.0.0.1:1")
    bus.resting_until = 5
    with pytest.warns(DeprecationWarning, match="resting_until to RedisBus.retry_at"):
        assert bus.resting_until == bus.retry_at == 5


@pytest.mark.filterwarnings("ignore:Cutcard has renamed")
def test_patching_an_old_name_patches_the_new_one_and_is_undone(monkeypatch):
    real = betting.close_if_over
    with mock.patch("rounds.betting.tend") as patched:
        assert betting.close_if_over is patched
    assert betting.close_if_over is real
    monkeypatch.setattr(betting, "tend", patched)
    assert betting.close_if_over is patched
    monkeypatch.undo()
    assert betting.close_if_over is real


@pytest.mark.filterwarnings("ignore:Cutcard has renamed")
def test_an_override_under_an_old_name_is_called_and_can_call_super():
    class Counting(Script):
        calls = 0

        def cue(self, fault):
            self.calls += 1
            super().cue(fault)

    script = Counting(GAMES["baccarat"], "B001", seed=1, rounds=1)
    script.queue_fault(Fault.CANCEL_BEFORE_RESULT)
    assert script.calls == 1
    assert "round.cancel" in [event["type"] for event in script.events(start=datetime.now(UTC))]


@pytest.mark.filterwarnings("ignore:Cutcard has renamed")
def test_a_thread_that_waited_for_an_old_import_finds_its_names():
    spec = find_spec("tables.locks")
    held_by_the_thread = module_from_spec(spec)
    spec.loader.exec_module(held_by_the_thread)
    assert held_by_the_thread.for_bet is locks.for_bet


def test_an_old_name_in_a_setting_warns():
    with pytest.warns(DeprecationWarning, match="cutcard.logs to cutcard.ops.logs"):
        import_string("cutcard.logs.JsonFormatter")


def test_the_project_names_no_old_module():
    """Warnings fail a test, but they miss a name in a setting, in the docs or in code that no test runs."""
    loggers = (ROOT / "tests/release/1/loggers.txt").read_text().split()
    old = re.compile(rf"(?:[\"'`]|from |import )({'|'.join(map(re.escape, renames.MODULES))})\b[\w.]*")
    folders = ["platform", "settlement", "rounds", "tables", "common", "benchmarks", "docs", "docker"]
    found = [
        f"{path.relative_to(ROOT)}: {match[0]}"
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".md", ".yml")
        and path.name != "renames.py"
        and "migrations" not in path.parts
        for match in old.finditer(path.read_text())
        if not match[0].endswith(tuple(loggers))
    ]
    assert found == []
