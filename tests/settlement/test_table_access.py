"""An operator's tables and limit sets hold alike in the lobby, at a table and for a bet."""

from fractions import Fraction

import pytest

from rounds import binding
from settlement.models import Currency, LimitSet, Operator, OperatorKey
from settlement.table_limits import StakeLimits, round_chips
from tests.support.api import Api, problem
from tests.support.studio import BANKER_SIX, Bettor

pytestmark = pytest.mark.both_databases


def key_of(bettor):
    return Api(OperatorKey.issue(operator=bettor.player.operator, now=bettor.studio.clock()))


def test_a_table_that_a_player_may_not_see_does_not_exist_but_their_rounds_stay(studio, make_studio, alice):
    vip, operator = make_studio(table="VIP", beside=studio), key_of(alice)
    binding.configure(vip.table, {}, private=True, act=vip.act())
    for table in (studio, vip):
        table.open(seconds=60)

    def seen(**settings):
        Operator.objects.update(**settings)
        listed = [table["code"] for table in alice.api.read("tables")["results"]]
        assert [table["code"] for table in operator.read("operator/tables")["results"]] == listed
        for table in (studio, vip):
            at = f"tables/{table.name}"
            answers = [alice.api.get(route) for route in (at, f"{at}/roads", f"{at}/rounds")]
            answers += [alice.api.get(f"rounds/{table.round.pk}"), operator.get(f"operator/{at}/roads")]
            answers.append(operator.get(f"operator/rounds/{table.round.pk}"))
            assert {answer.status_code for answer in answers} == {200 if table.name in listed else 404}
            wanted = "BELOW_MINIMUM" if table.name in listed else "INVALID_REQUEST"
            assert alice.refusal(table.round, banker=1) == wanted
        return listed

    assert seen(all_tables=True) == ["B001"]
    assert seen(all_tables=False) == []
    assert seen(tables=["VIP"]) == ["VIP"]
    assert seen(all_tables=True) == ["B001", "VIP"]

    receipt = alice.bet(vip.round, key="mine", banker=1000)
    Operator.objects.update(tables=[])
    assert alice.bet(vip.round, key="mine", banker=1000) == receipt
    vip.result(BANKER_SIX)
    route = f"rounds/{vip.round.pk}"
    assert (alice.net, alice.api.read(route)["status"]) == (950, "settled")
    assert operator.read(f"operator/{route}") == alice.api.read(route)
    assert alice.api.post(f"{route}/disputes", {"message": "Look again."}).status_code == 201
    assert Bettor(studio, "bob").api.get(route).status_code == 404
    assert key_of(Bettor(studio, "eve", operator="Rival")).get(f"operator/{route}").status_code == 404


def test_a_new_table_that_copies_or_replaces_a_private_one_is_private(studio, make_studio):
    binding.configure(studio.table, {}, private=True, act=studio.act())
    other = make_studio(table="B002", beside=studio, bind=False)

    copy = binding.bind(other.source_table, code="COPY", like=studio.table, act=studio.act())
    opened = binding.bind(other.source_table, code="OPEN", private=False, act=studio.act())

    assert (copy.private, opened.private, studio.bind("RENAMED").private) == (True, False, True)


def test_a_limit_set_narrows_what_is_shown_and_what_is_taken_alike(make_studio):
    studio = make_studio(banker__min="5", banker__max="1000", tie__min="1", tie__max="8", big__min="300")
    Currency.objects.create(code="SEK", multiplier=7)
    alice = Bettor(studio, "alice", currency="SEK", funds=10**7)
    operator, own = key_of(alice), {"operator": alice.player.operator, "currency_id": "SEK"}
    studio.open(seconds=60)

    def offer(table=None):
        table = table or alice.api.read("tables/B001")
        spots = {spot["spot"]: (spot["min"], spot["max"]) for spot in table["spots"]}
        return spots["banker"], spots["tie"], "big" in spots, table["chips"]

    plain = ((35_00, 7000_00), (7_00, 56_00), True, [10_00, 50_00, 100_00, 500_00, 1000_00, 5000_00])
    assert offer() == plain

    LimitSet.objects.create(**own, name="usual", min=100_00, max=900_00, is_default=True)
    LimitSet.objects.create(**own, name="wide", min=1, max=10**10, chips=[25_00, 10**10])
    usual = ((100_00, 900_00), (7_00, 56_00), False, [10_00, 50_00, 100_00, 500_00])
    assert offer() == offer(operator.read("operator/tables?currency=SEK")["results"][0]) == usual
    assert offer(operator.read("operator/tables")["results"][0])[0] == (5_00, 1000_00)
    assert [alice.refusal(banker=stake) for stake in (99_99, 900_01, 100_00, 800_00, 1)] == [
        *("BELOW_MINIMUM", "ABOVE_MAXIMUM", None, None, "ABOVE_MAXIMUM")
    ]
    assert (alice.refusal(tie=7_00), alice.refusal(big=2100_00)) == (None, "UNKNOWN_SPOT")

    route = "operator/players/alice"
    assert operator.patch(route, {"limit_set": "wide"}).json()["limit_set"] == "wide"
    assert offer() == (*plain[:3], [25_00])
    assert [alice.refusal(banker=stake) for stake in (6100_01, 6100_00)] == ["ABOVE_MAXIMUM", None]
    assert operator.patch(route, {"limit_set": None}).json()["limit_set"] == "wide"
    assert operator.patch(route, {"limit_set": ""}).json()["limit_set"] is None
    assert offer() == usual

    new = {"external_id": "carol", "currency": "FUN", "limit_set": "wide"}
    assert problem(operator.post("operator/players", new)) == (400, "INVALID_REQUEST")
    assert operator.post("operator/players", new | {"currency": "SEK"}).json()["limit_set"] == "wide"
    rival = key_of(Bettor(studio, "eve", currency="SEK", operator="Rival"))
    assert problem(rival.patch("operator/players/eve", {"limit_set": "wide"})) == (400, "INVALID_REQUEST")
    assert [each["name"] for each in operator.read("operator/limit-sets")["results"]] == ["wide", "usual"]
    assert problem(operator.get("operator/tables?currency=XXX")) == (400, "INVALID_REQUEST")


def test_a_limit_set_never_widens_a_spot():
    pairs = [(least, most) for most in range(1, 6) for least in range(1, most + 1)]
    for own_least, own_most in pairs:
        for limits in pairs:
            least, most = StakeLimits(Fraction(1), *limits).narrow(own_least, own_most)
            assert own_least <= least <= own_most
            assert most == min(own_most, limits[1])


def test_a_table_with_no_round_number_in_its_limits_offers_its_least():
    assert (round_chips(7, 9), round_chips(7, 10), round_chips(1, 49)) == ([7], [10], [1, 5, 10])


def test_a_sandboxs_bets_do_not_use_up_a_tables_cap(make_studio):
    studio = make_studio(max_exposure="100")
    alice, tester = Bettor(studio, "alice"), Bettor(studio, "tester", operator="Sandbox")
    Operator.objects.filter(name="Sandbox").update(sandbox=True)
    studio.open()
    slips = [(tester, 100_00), (alice, 100_00), (alice, 1_00)]
    assert [bettor.refusal(player=stake) for bettor, stake in slips] == [None, None, "TABLE_EXPOSURE"]
