"""A shoe's number of decks, and the edges that follow from it."""

import pytest
from django.core.management import call_command

from rounds import binding
from rounds.games import GAMES
from rounds.games.base import Rules
from rounds.models import Shoe
from rounds.table_settings import BadSetting
from tests.support.back_office import text_of
from tests.support.studio import BANKER_SIX
from tests.support.tabs import Tab


def test_a_shoe_keeps_the_decks_that_it_was_started_with(studio):
    studio.send("shoe.start", shoe="unknown")
    studio.send("shoe.start", shoe="told-late")
    studio.info(decks=8)
    studio.snapshot(shoe="from-a-snapshot")
    studio.send("shoe.start", {"decks": 6}, shoe="its-own")
    studio.info(decks=4)
    studio.open()
    studio.send("shoe.start", {"decks": 1}, shoe="its-own")
    studio.info()
    assert dict(Shoe.objects.values_list("key", "decks")) == {
        "unknown": None,
        "told-late": 8,
        "from-a-snapshot": 8,
        "its-own": 6,
        "S1": 4,
    }


def test_edges_are_the_published_ones_for_other_shoes_and_niuniu_has_one_deck(capsys):
    for decks, published in {1: [1.0117, 1.2864, 15.7461], 6: [1.0558, 1.2374, 14.4382]}.items():
        odds = GAMES["baccarat"].odds(Rules(decks=decks))
        assert [float(round(100 * odds[spot].edge, 4)) for spot in ("banker", "player", "tie")] == published
    assert GAMES["niuniu"].odds(Rules(decks=8)) == GAMES["niuniu"].odds(Rules())
    call_command("odds", "--decks", "6")
    assert "1.0558" in capsys.readouterr().out


def test_the_default_pay_tables_favour_the_house_with_the_fewest_decks_and_the_most():
    for game in GAMES.values():
        assert all(odds.edge > 0 for decks in (1, 16) for odds in game.odds(Rules(decks=decks)).values())


def test_a_tables_pages_show_and_check_the_edges_of_its_own_decks(studio, staff_client):
    admin, url = staff_client("Table admin"), f"/admin/tables/table/{studio.table.pk}/"
    assert "has not said how many decks" in text_of(admin.get(url + "change/"))
    studio.info(decks=6)
    assert "11.25%" in text_of(admin.get(url + "change/"))
    generous = {"perfect_pair.pays": "30"}
    assert Tab(admin, url + "settings/").press("Save", generous, reason="Asked.").says[0].startswith("Saved.")

    studio.info(decks=8)
    assert "the odds of Perfect pair give players the edge" in text_of(admin.get(url + "change/"))
    refused = Tab(admin, url + "settings/").press("Save", {"perfect_pair.pays": "29.5"}, reason="Asked.")
    assert "gives players an edge" in refused.reads


def test_odds_are_checked_for_the_decks_of_the_source_table_that_is_being_bound(make_studio):
    six, eight = make_studio(bind=False), make_studio(table="B002", bind=False)
    six.info(decks=6)
    eight.info(decks=8)
    table = six.bind(perfect_pair__pays="30")
    for how in ({"code": table.code}, {"code": "copy", "like": table}):
        with pytest.raises(BadSetting, match="gives players an edge"):
            binding.bind(eight.source_table, act=eight.act(), **how)
    assert six.table == table


@pytest.mark.both_databases
def test_the_theoretical_return_is_that_of_each_rounds_own_shoe(studio, alice, staff_client):
    for decks in (1, 6):
        studio.info(decks=decks)
        studio.new_shoe()
        studio.open()
        alice.bet(player_pair=1000, **{"perfect_pair": 1000} if decks == 1 else {})
        studio.result("2C 4H 2C 3S 10S" if decks == 1 else BANKER_SIX)
    studio.info(decks=8)
    said = text_of(staff_client("Finance").get("/admin/reports/returns/"))
    assert "79.67%" in said  # half of 70.59% and 88.75%
    assert "Pays too much" in said  # one deck has no perfect pair
