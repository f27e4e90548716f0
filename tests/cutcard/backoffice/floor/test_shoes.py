import re

import pytest

from cutcard.backoffice.floor import shoes
from rounds.models import Shoe
from settlement.models import Operator
from tests.support.back_office import text_of
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE, TIE, Bettor

SHOES = "/admin/rounds/shoe/"


def page_of(shoe):
    return f"{SHOES}{shoe.pk}/change/"


@pytest.mark.both_databases
def test_a_shoes_page_has_its_rounds_roads_dealers_changes_and_money(
    make_studio, staff_client, portal_client
):
    studio = make_studio(trust="trusted")
    alice, tester = Bettor(studio, "alice"), Bettor(studio, "tester", operator="Trial")
    Operator.objects.filter(name="Trial").update(sandbox=True)
    studio.open(dealer={"id": "d1", "name": "Ana"})
    alice.bet(banker=1000)
    tester.bet(player=300)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    studio.open(dealer={"id": "d2", "name": "Ben"})
    alice.bet(banker=500)
    studio.cancel()
    studio.open()
    studio.result(TIE)
    studio.correct({"winner": "B", "player": 9, "banker": 0, "playerPair": False, "bankerPair": False}, False)
    url = page_of(studio.round.shoe)

    said = text_of(staff_client("Finance").get(url))
    for part in (
        "Rounds 3 Voids 1 Corrections 1",
        "Roads Banker 0 Player 1 Tie 1",
        "Ana d1 1\N{EN DASH}1 1 0 1 Ben d2 2\N{EN DASH}3 2 1 0",
        "FUN 1 10.00 0.00 10.00 19.50 100.00% FUN sandbox 1 3.00 6.00",
        "Round 3 Correction not applied",
        "Round 2 Cancel Every bet is refunded The source misdeal",
        "Round 1 Correction Player wins",
        "+10.00 FUN",
    ):
        assert part in said

    admin = staff_client("Table admin")
    assert "FUN" not in text_of(admin.get(url))
    for linking in (f"rounds/round/{studio.round.pk}", f"tables/table/{studio.table.pk}"):
        assert url in admin.get(f"/admin/{linking}/change/").text
    portal = portal_client(alice.player.operator)
    assert {portal.get(each.replace("admin", "operator")).status_code for each in (SHOES, url)} == {404}


@pytest.mark.both_databases
def test_rounds_are_paged_by_number_and_every_game_has_its_roads(make_studio, staff_client, monkeypatch):
    monkeypatch.setattr(shoes, "ROUNDS", 2)
    admin = staff_client("Table admin")
    for game, deal, roads in [("dragontiger", "KS 2S", "Dragon 3 Tiger 0"), ("niuniu", NIUNIU, "Seat 1 3")]:
        studio = make_studio(game=game, table=game)
        studio.number = 2
        studio.open()
        studio.result(deal)
        studio.snapshot(history=[(1, deal), (2, deal)])
        url = page_of(studio.round.shoe)
        first = admin.get(url)
        second = admin.get(url + first.context["rounds"].older)
        assert [[each.number for each in page.context["rounds"].rows] for page in (first, second)] == [
            [3, 2],
            [1],
        ]
        assert roads in text_of(first)


def test_the_list_is_filtered_and_has_shoes_with_no_rounds_or_no_table(studio, make_studio, staff_client):
    studio.info(decks=1)
    for _ in range(2):
        studio.open()
        studio.result(TIE)
    studio.new_shoe("empty")
    unbound = make_studio(table="U001", bind=False)
    unbound.new_shoe("unbound")
    admin = staff_client("Table admin")
    for query, keys in {
        "": ["unbound", "empty", "S1"],
        f"table={studio.table.pk}": ["empty", "S1"],
        f"source={unbound.source.pk}": ["unbound"],
        "status=current": ["unbound", "empty"],
        "status=overdrawn": ["S1"],
        "key=MPT": ["empty"],
        "table=0": [],
    }.items():
        assert re.findall(rf'href="{SHOES}\d+/change/">(\w+)', admin.get(f"{SHOES}?{query}").text) == keys
    assert "No rounds yet" in text_of(admin.get(page_of(Shoe.objects.get(key="unbound"))))
