import re

import pytest

from rounds import binding, table_settings
from tables.models import StaffAction, Table
from tests.support.back_office import text_of
from tests.support.blackjack import clean
from tests.support.studio import BANKER_SIX
from tests.support.tabs import Tab

TABLES = "/admin/tables/table/"


@pytest.fixture
def admin(staff_client):
    return staff_client("Table admin")


def open_settings(admin, table):
    """Open a table's settings, and return a function that saves the form with some changes."""
    tab = Tab(admin, f"{TABLES}{table.pk}/settings/")
    return lambda changes: tab.press("Save", changes, reason="Asked.")


def settings_of(table):
    return table_settings.flatten(table_settings.load(Table.objects.get(pk=table.pk).terms_id))


@pytest.mark.parametrize("game", ["baccarat", "dragontiger", "niuniu"])
def test_a_form_that_is_sent_as_it_came_changes_nothing(make_studio, admin, game):
    table = make_studio(game=game).table
    assert open_settings(admin, table)({}).says[0].startswith("Saved.")
    assert not StaffAction.objects.filter(by=admin.user).exists()


def test_settings_take_effect_from_the_next_round_and_are_logged(studio, alice, admin):
    studio.open()
    open_settings(admin, studio.table)({"tie.enabled": False, "banker.max": "5", "name": "Salon"})
    assert alice.refusal(tie=100, banker=600) is None
    studio.open()
    assert all([alice.refusal(tie=100), alice.refusal(banker=600)])
    assert sorted(StaffAction.objects.get(by=admin.user).changes) == [
        ("banker.max", "10000.00", "5"),
        ("name", "", "Salon"),
        ("tie.enabled", True, False),
    ]


def test_two_people_editing_at_once_keep_each_others_changes(studio, admin):
    send = open_settings(admin, studio.table)
    binding.configure(studio.table, {"margin_ms": 1500}, name="Salon", act=studio.act())
    stale = send({"bet_seconds": 30})
    assert "Safety margin (ms): was 1000 , is now 1500" in stale.reads
    stale.press("Save")
    settings = settings_of(studio.table)
    assert (settings["margin_ms"], settings["bet_seconds"], studio.table.name) == (1500, 30, "Salon")


def test_an_optional_setting_can_be_cleared(make_studio, admin):
    table = make_studio(max_exposure="500").table
    open_settings(admin, table)({"max_exposure": ""})
    assert settings_of(table)["max_exposure"] is None


def test_a_bad_setting_is_explained_and_nothing_is_saved(studio, admin):
    before = settings_of(studio.table)
    for changes, said in [
        ({"tie.pays": "10"}, "gives players an edge"),
        ({"tie.min": "2000"}, "above the maximum"),
        ({"banker.min": "0.01"}, "The least stake on Banker, 0.01 FUN, would win nothing"),
        ({"tie.max": "NaN"}, "Enter a number"),
        ({"margin_ms": "-1"}, "Must be an integer of 0 to 60000"),
    ]:
        assert said in open_settings(admin, studio.table)({"bet_seconds": 30} | changes).reads
        assert settings_of(studio.table) == before


@pytest.mark.parametrize(
    "mistake", [{"banker.min": "20000"}, {"margin_ms": "x"}, {"banker.pays": "5"}, {"banker.pays": ""}]
)
def test_a_mistake_elsewhere_does_not_show_an_old_edge_beside_new_odds(studio, admin, mistake):
    page = open_settings(admin, studio.table)({"tie.pays": "9"} | mistake).page.text

    edges = dict(re.findall(r'id="edge-(\w+)" data-recomputed>([^<]*)', page))

    assert (edges["tie"], edges["banker"]) == ("4.84%", "—" if "banker.pays" in mistake else "1.06%")


def test_a_blackjack_table_has_its_rules_instead_of_spots(camera, admin):
    table = camera.play(clean()).table
    open_settings(admin, table)({"soft_17": "hit", "min_certainty": "0.8"})
    said = text_of(admin.get(f"{TABLES}{table.pk}/change/"))
    assert "Dealer's soft 17 Hits" in said
    assert "Least certainty 0.8" in said
    assert "Blackjack round" in said


@pytest.mark.parametrize("scope", ["table", "source", "everything"])
def test_a_pause_stops_bets_until_it_is_resumed_and_the_round_still_settles(studio, alice, admin, scope):
    url = {
        "table": f"{TABLES}{studio.table.pk}/{{}}/",
        "source": f"/admin/tables/source/{studio.source.pk}/{{}}/",
        "everything": f"{TABLES}{{}}-all/",
    }[scope]
    studio.open()
    alice.bet(banker=1000)
    assert "required" in text_of(admin.post(url.format("pause")))
    admin.post(url.format("pause"), {"reason": "Smoke on the floor."})
    assert alice.refusal(banker=1000)
    page = admin.get(f"{TABLES}{studio.table.pk}/change/")
    assert text_of(page).count("is paused. Smoke on the floor.") == 1
    assert url.format("resume") in page.text
    studio.result(BANKER_SIX)
    assert alice.net == 950

    admin.post(url.format("resume"), {"reason": "It was toast."})
    studio.open()
    assert alice.refusal(banker=1000) is None


def test_a_name_in_a_confirmation_stays_text(studio, admin):
    studio.set_source(name="<i id=x>")
    page = admin.post(f"/admin/tables/source/{studio.source.pk}/pause/", {"reason": "Asked."}, follow=True)
    assert "Paused &lt;i id=x&gt;." in page.text


def test_a_table_is_unbound_and_then_bound_to_another_source_table(studio, make_studio, admin):
    table, spare = studio.table, make_studio(bind=False)
    admin.post(f"{TABLES}{table.pk}/unbind/", {"reason": "Closing."})
    assert "B001 unbound" in text_of(admin.get(f"{TABLES}{table.pk}/change/"))
    admin.post(f"{TABLES}{table.pk}/rebind/", {"source_table": spare.source_table.pk, "reason": "Moved."})
    assert spare.table == table


def test_a_table_is_bound_as_private_and_made_public_at_once(make_studio, admin):
    studio = make_studio(bind=False)
    form = Tab(admin, f"/admin/tables/sourcetable/bind/?source_table={studio.source_table.pk}")
    form.press("Bind", private="on")
    assert studio.table.private
    assert "B001 is public now" in open_settings(admin, studio.table)({"private": None}).says[0]
    assert not studio.table.private
