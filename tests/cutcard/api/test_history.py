from datetime import timedelta
from importlib import import_module

import pytest
from django.db import connection

from rounds import binding
from settlement import erasure, player_protection
from settlement.disputes import choices, decisions
from settlement.models import Dispute, PlayerCorrection
from tests.support.api import problem
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE

pytestmark = pytest.mark.both_databases


def decide(studio, by, choice, dispute=None, **options):
    if choice == "accept":
        options["revision_id"] = studio.round.revisions.latest("pk").pk
    basis, act = choices.basis(studio.round), studio.act(by=by)
    decisions.decide(dispute or studio.dispute, choice=choice, basis=basis, act=act, **options)


def ids(bettor, query):
    return [row["round"]["id"] for page in bettor.api.pages(f"me/rounds?{query}") for row in page]


def test_each_round_comes_once_and_whole_even_if_its_table_is_gone(
    make_studio, studio, alice, bob, staff, django_assert_num_queries
):
    bulls = make_studio(game="niuniu", table="N1")
    studio.open()
    bulls.open()
    contested, held = studio.round.pk, bulls.round.pk
    bob.bet(tie=100)
    alice.bet(banker=1000, tie=100)
    alice.bet(bulls.round, p1_double=100)
    alice.bet(banker=1000)  # after the other table's round, which stays the newer
    studio.result(BANKER_SIX)
    alice.api.post(f"rounds/{contested}/disputes", {"message": "Why?"})
    decide(studio, staff("fay"), "keep", Dispute.objects.get(player=alice.player))
    bulls.deal(NIUNIU, face_down=True)
    studio.open()
    alice.bet(player=500)
    newest = studio.round.pk
    binding.unbind(bulls.table, act=bulls.act())

    with django_assert_num_queries(7):
        _, second, third = alice.api.read("me/rounds")["results"]
    assert ids(alice, "limit=1") == [newest, held, contested]
    assert (second["game"], second["table_name"]) == ("niuniu", "N1")
    assert set(second["round"]["cards"].values()) == {"7H", None}
    assert second["totals"] == {"staked": 100, "in_play": 300, "returned": 0, "goodwill": 0, "net": 0}
    assert [bet["label"] for bet in third["bets"]] == ["Banker", "Tie", "Banker"]
    assert third["totals"] == {"staked": 2100, "in_play": 0, "returned": 3900, "goodwill": 0, "net": 1800}
    assert (third["contest"]["decision"], third["contest"]["comment"]) == ("kept", None)
    assert ids(alice, "only=contested") == ids(alice, f"round={contested}") == [contested]
    assert ids(alice, "only=corrected") == ids(bob, "only=contested") == ids(bob, f"round={held}") == []
    assert bob.api.read("me/rounds")["results"][0]["contest"] is None
    assert problem(alice.api.get("me/rounds?only=won")) == (400, "INVALID_REQUEST")

    first_page = alice.api.read("me/rounds?only=open&limit=1")
    studio.result(PLAYER_NINE)  # the cursor's own round is open no longer
    assert [row["round"]["id"] for row in alice.api.read(first_page["next"])["results"]] == [held]


@pytest.mark.parametrize("is_seamless", [False, True])
def test_goodwill_is_no_loss_and_a_correction_is_news_until_it_is_seen(
    request, studio, alice, bob, staff, is_seamless
):
    player = request.getfixturevalue("wallet").player("sam") if is_seamless else alice
    player.api.put("me/limits", {"limits": [{"kind": "loss", "period": "day", "amount": 5000}]})
    studio.open()
    player.bet(banker=1000)
    studio.clock.advance(1)
    player.bet(tie=2000)
    bob.bet(player=500)
    studio.result(BANKER_SIX)
    assert player.api.read("me/corrections/unseen")["results"] == []

    def standing():
        [row] = player.api.read("me/rounds?only=corrected")["results"]
        [limit] = player.api.read("me/limits")["limits"]
        changes = [(each["amount"], each["goodwill"]) for each in row["corrections"]]
        return row["totals"]["net"], limit["used"], changes

    studio.correct(PLAYER_NINE)
    decide(studio, staff("fay"), "accept", clawback=False)
    assert standing() == (-1050, 1050, [(-1950, 1950)])
    limit, a_day_on = player.player.limits.get(), player.bets[0].placed_at + timedelta(days=1)
    assert player_protection.used(limit, a_day_on) == 2000  # the goodwill has left with the bet that had it
    [news] = player.api.read("me/corrections/unseen")["results"]
    assert (news["round"], news["round_number"], news["table_name"]) == (studio.round.pk, 1, "B001")

    studio.cancel()
    decide(studio, staff("fay"), "accept")
    assert standing() == (0, 0, [(-1950, 1950), (3000, -1950)])
    for who, marked in [(bob, 0), (player, 1), (player, 0)]:
        assert who.api.post("me/corrections/seen", {"ids": [news["id"]]}).json() == {"marked": marked}
    assert [each["amount"] for each in player.api.read("me/corrections/unseen")["results"]] == [3000]


def test_an_upgrade_finds_old_corrections_and_an_erased_player_has_none(studio, alice, bob):
    studio.set_source(trust="trusted")
    studio.open()
    alice.bet(banker=1000)
    bob.bet(player=500)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    bob.withdraw(bob.balance)
    erasure.erase(bob.player, act=studio.act())
    studio.cancel()
    rows = PlayerCorrection.objects.order_by("pk").values_list("player", "amount", "goodwill", "seen")
    assert list(rows.all()) == [(alice.player.pk, amount, 0, False) for amount in (-1950, 1000)]

    PlayerCorrection.objects.all().delete()
    with connection.cursor() as cursor:
        cursor.execute(import_module("settlement.migrations.0011_player_corrections").ADD_OLD_CORRECTIONS)
    assert list(rows.all()) == [(alice.player.pk, amount, 0, True) for amount in (-1950, 1000)]
