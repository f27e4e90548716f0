import pytest
from django.core.exceptions import ValidationError

from common.errors import Refusal
from rounds import binding, public_state, table_settings
from tables.models import SourceTable, StaffAction, Table
from tests.support import bus
from tests.support.studio import BANKER_SIX, PLAYER_NINE, TIE, Bettor


def test_a_round_that_opened_unbound_takes_no_bets_but_the_next_does(make_studio):
    studio = make_studio(bind=False)
    alice = Bettor(studio, "alice")
    studio.open()
    studio.bind()
    assert alice.refusal(banker=1000)
    studio.result(TIE)
    studio.open()
    assert alice.refusal(banker=1000) is None


def test_the_shoe_so_far_becomes_the_history_of_the_table(make_studio):
    studio = make_studio(bind=False)
    for deal in (BANKER_SIX, PLAYER_NINE):
        studio.open()
        studio.result(deal)
    table = studio.bind()
    assert [round_.number for round_ in table.rounds.order_by("pk")] == [1, 2]


@pytest.mark.parametrize("backup_sends", ["every round", "a snapshot", "a snapshot later"])
def test_a_table_that_moves_to_a_backup_feed_lists_each_round_once(studio, alice, make_studio, backup_sends):
    backup = make_studio(bind=False)
    feeds = [studio, backup] if backup_sends == "every round" else [studio]
    for _ in range(2):
        for feed in feeds:
            feed.open()
        for feed in feeds:
            feed.result(BANKER_SIX)
    if backup_sends == "a snapshot":
        backup.snapshot(history=[(1, BANKER_SIX), (2, BANKER_SIX)])

    backup.bind(studio.name)
    if backup_sends == "a snapshot later":
        backup.snapshot(history=[(1, BANKER_SIX), (2, BANKER_SIX)])

    shown = alice.api.get("tables/B001").json()["round"]
    assert shown is None or alice.api.get(f"rounds/{shown['id']}").status_code == 200
    backup.number = 2
    backup.open()
    assert [each["number"] for each in alice.api.get("tables/B001/rounds").json()["results"]] == [3, 2, 1]


def test_unbinding_stops_bets_and_strands_none(studio, alice, clock):
    studio.open()
    alice.bet(banker=1000)
    binding.unbind(studio.table, act=studio.act())
    assert alice.refusal(banker=1000)
    assert public_state.lobby(clock(), public_state.HUNDREDTHS) == []
    assert bus.messages("table:B001")[-1]["data"]["status"] == "closed"
    studio.result(BANKER_SIX)
    assert alice.net == 950


def test_a_rebound_table_settles_its_old_round_on_the_old_terms(studio, alice, make_studio):
    studio.open()
    alice.bet(banker=1000)
    spare = make_studio(table="SPARE", bind=False)
    spare.bind(code="B001", banker__pays="0.9")
    assert alice.refusal(banker=1000)
    studio.result(BANKER_SIX)
    assert alice.net == 950

    spare.open()
    alice.bet(spare.round, banker=1000)
    spare.result(BANKER_SIX)
    assert alice.net == 950 + 900


def test_a_stream_moved_to_another_table_strands_no_bet(studio, alice):
    studio.open()
    alice.bet(banker=1000)
    studio.bind(code="VIP")
    assert Table.objects.get(code="B001").source_table is None
    assert alice.refusal(banker=1000)
    studio.result(BANKER_SIX)
    assert alice.net == 950


def test_a_round_never_reopens_by_being_unbound_and_bound_again(studio, alice):
    studio.open()
    binding.unbind(studio.table, act=studio.act())
    studio.bind()
    studio.send("round.open", {"closesAt": studio.clock.stamp(20)})
    assert alice.refusal(banker=1000)


def test_binding_again_changes_nothing(studio, alice):
    studio.open()
    logged = StaffAction.objects.count()
    studio.bind()
    assert alice.refusal(banker=1000) is None
    assert StaffAction.objects.count() == logged


def test_a_table_keeps_its_game(studio, make_studio):
    other = make_studio(game="dragontiger", table="D001", bind=False)
    for how in ({"code": "B001"}, {"code": "D001", "like": studio.table}):
        with pytest.raises(Refusal, match="B001 is a baccarat table"):
            binding.bind(other.source_table, act=other.act(), **how)
    assert Table.objects.get().source_table == studio.source_table


def test_a_table_that_has_not_named_its_game_cannot_be_bound(studio):
    studio.send("weather.report", table="NEW", seq=1, prev=0)
    with pytest.raises(Refusal, match="which game"):
        binding.bind(SourceTable.objects.get(name="NEW"), code="NEW", act=studio.act())


@pytest.mark.parametrize("code", ["", "..", "a b", "a/b", "x" * 65, "B1\n", "nul\0"])
def test_a_code_must_be_fit_for_a_url(make_studio, code):
    studio = make_studio(bind=False)
    with pytest.raises(ValidationError):
        binding.bind(studio.source_table, code=code, act=studio.act())
    assert not Table.objects.exists()


def test_settings_are_copied_with_changes_on_top(make_studio):
    model = make_studio(margin_ms=500, tie__max="5.00")
    other = make_studio(table="B002", bind=False)
    table = binding.bind(
        other.source_table, code="B002", like=model.table, changes={"margin_ms": 700}, act=other.act()
    )
    settings = table_settings.flatten(table_settings.load(table.terms_id))
    assert (settings["margin_ms"], settings["tie.max"]) == (700, 5)


def test_settings_take_effect_from_the_next_round(studio, alice):
    studio.open()
    binding.configure(studio.table, {"banker.pays": "0.9", "tie.enabled": False}, act=studio.act())
    alice.bet(banker=1000, tie=100)
    studio.result(BANKER_SIX)
    assert alice.net == 850

    studio.open()
    assert alice.refusal(tie=100)
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    assert alice.net == 850 + 900


def test_a_change_of_settings_is_logged_with_only_what_changed(studio, staff):
    act = studio.act(by=staff("tess"), reason="Slow video.")
    binding.configure(studio.table, {"margin_ms": "1500", "bet_seconds": 20}, act=act)
    entry = StaffAction.objects.latest("pk")
    assert (entry.by.username, entry.reason) == ("tess", "Slow video.")
    assert (entry.before, entry.after) == ({"margin_ms": 1000}, {"margin_ms": 1500})
