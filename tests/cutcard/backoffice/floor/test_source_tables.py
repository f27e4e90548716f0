import pytest
from django.core.management import CommandError, call_command

from rounds import crashing_events, table_settings
from tables.models import StaffAction, Table
from tests.support.back_office import text_of
from tests.support.studio import BANKER_SIX, Bettor


@pytest.fixture
def admin(staff_client):
    return staff_client("Table admin")


def bind(admin, choices):
    """`choices` has the fields of each studio's part of the form."""
    ids = {studio: studio.source_table.pk for studio in choices}
    query = "&".join(f"source_table={pk}" for pk in ids.values())
    values = {
        f"{name}-{ids[studio]}": value for studio, part in choices.items() for name, value in part.items()
    }
    return admin.post(f"/admin/tables/sourcetable/bind/?{query}", values)


def do(admin, studio, view):
    return admin.post(f"/admin/tables/sourcetable/{studio.source_table.pk}/{view}/", {"reason": "Asked."})


def test_a_discovered_table_can_be_watched_before_it_is_bound(make_studio, admin):
    studio = make_studio(bind=False)
    studio.info(video=[{"protocol": "hls", "auth": "none", "url": "https://video.example/1.m3u8"}])
    studio.open()
    studio.result(BANKER_SIX)
    page = admin.get(f"/admin/tables/sourcetable/{studio.source_table.pk}/change/")
    assert all(words in text_of(page) for words in ("Baccarat", "card by card", "Banker wins, 6 to 5"))
    assert 'href="https://video.example/1.m3u8"' in page.text


def test_several_are_bound_at_once_and_one_copies_another_tables_settings(make_studio, admin):
    make_studio(table="OLD", tie__max="5.00")
    one, two = make_studio(bind=False), make_studio(game="niuniu", table="N001", bind=False)
    bind(admin, {one: {"code": "NEW", "like": "OLD"}, two: {"code": "BULL"}})
    assert (one.table.code, two.table.code) == ("NEW", "BULL")
    assert table_settings.load(one.table.terms_id).spots["tie"].max == 5
    assert StaffAction.objects.filter(by=admin.user, action="bind table").count() == 2
    one.open()
    assert Bettor(one, "alice").refusal(banker=100) is None


def test_a_second_sources_b001_is_offered_a_free_code_and_cannot_take_the_first_by_mistake(
    studio, make_studio, admin
):
    other = make_studio(bind=False)
    offered = admin.get("/admin/tables/sourcetable/bind/", {"source_table": other.source_table.pk})
    assert 'value="B001-2"' in offered.text
    assert "already a table B001" in text_of(bind(admin, {other: {"code": "B001"}}))
    bind(admin, {other: {"table": "B001"}})
    assert Table.objects.get().source_table == other.source_table


def test_one_bad_part_binds_nothing(make_studio, admin):
    make_studio(game="niuniu", table="N001")
    one, two = make_studio(bind=False), make_studio(bind=False)
    for second, said in [
        ({"code": "ONE"}, "only one source table"),
        ({"code": ""}, "needs a code"),
        ({"code": "a/b"}, "letters, digits"),
        ({"table": "N001"}, "valid choice"),
        ({"code": "TWO", "like": "N001"}, "valid choice"),
    ]:
        assert said in text_of(bind(admin, {one: {"code": "ONE"}, two: second}))
        assert Table.objects.count() == 1


def test_a_table_whose_game_is_unknown_undoes_the_others(make_studio, admin):
    one, two = make_studio(bind=False), make_studio(bind=False)
    two.source.source_tables.update(game="")
    assert "which game" in text_of(bind(admin, {one: {"code": "ONE"}, two: {"code": "TWO"}}))
    assert not Table.objects.exists()


def test_a_restarted_stream_takes_a_counter_that_began_again(studio, admin):
    studio.seq = 0
    assert studio.new_shoe()["error"]["code"] == "SEQUENCE_CONFLICT"
    do(admin, studio, "restart")
    studio.seq = 0
    assert studio.new_shoe()["status"] == "accepted"


def test_a_parked_event_is_retried(studio, alice, admin, clock):
    crashing_events.park(studio.source_table.pk, KeyError(), now=clock())
    studio.open()
    assert "An event was parked" in text_of(
        admin.get(f"/admin/tables/sourcetable/{studio.source_table.pk}/change/")
    )
    do(admin, studio, "retry")
    studio.work()
    assert alice.refusal(banker=100) is None


def test_codes_that_differ_only_in_case_are_one(studio, make_studio, admin):
    lower, other = make_studio(table="b001", bind=False), make_studio(table="X", bind=False)
    offered = admin.get(f"/admin/tables/sourcetable/bind/?source_table={lower.source_table.pk}")
    assert 'value="b001-2"' in offered.text
    assert "already a table B001" in text_of(bind(admin, {lower: {"code": "b001"}}))
    assert "only one source table" in text_of(bind(admin, {lower: {"code": "vip"}, other: {"code": "VIP"}}))
    with pytest.raises(CommandError, match="already"):
        call_command("bindtable", lower.source.name, "b001")

    Table.objects.create(code="b001", game="baccarat", terms=studio.table.terms)
    call_command("bindtable", lower.source.name, "b001", "--set", "margin_ms=500")
    assert lower.table.code == "b001"


def test_after_a_rebind_the_history_has_no_round_twice_and_names_each_source(studio, make_studio, admin):
    mirror = make_studio(bind=False)
    for _ in range(3):
        for each in (studio, mirror):
            each.open()
        for each in (studio, mirror):
            each.result(BANKER_SIX)
    mirror.open()
    table = mirror.bind()
    listed = table.rounds.order_by("pk").values_list("source__name", "number")
    assert list(listed) == [("Studio 1", 1), ("Studio 1", 2), ("Studio 1", 3), ("Studio 2", 4)]
    for url in (f"/admin/tables/table/{table.pk}/change/", f"/admin/rounds/round/?table={table.pk}"):
        assert text_of(admin.get(url)).count("Studio 1 / B001") >= 3
