"""What a suspension, a credit limit and a staff block refuse, and what goes on."""

from fractions import Fraction

import pytest

from settlement import credit
from settlement.models import Currency, Operator, OperatorKey
from tables.models import StaffAction
from tests.support.api import Api, problem
from tests.support.studio import BANKER_SIX, Bettor
from tests.support.tabs import Tab


@pytest.fixture
def operator(alice, clock):
    return Api(OperatorKey.issue(operator=alice.player.operator, now=clock()))


def transfer(operator, name, amount, key=None):
    return operator.post(f"operator/players/{name}/transfers", {"amount": amount}, key=key or str(amount))


def test_a_suspended_operator_gets_no_new_bet_token_or_deposit_and_the_rest_goes_on(studio, alice, operator):
    rival = Bettor(studio, "eve", operator="Rival")
    studio.open()
    receipt, deposit = alice.bet(key="before", banker=1000), transfer(operator, "alice", 7).json()
    Operator.objects.filter(name="Casino").update(status="suspended")

    assert (alice.refusal(banker=1000), rival.refusal(banker=1000)) == ("OPERATOR_SUSPENDED", None)
    for refused in (transfer(operator, "alice", 1), operator.post("operator/players/alice/tokens")):
        assert problem(refused) == (403, "OPERATOR_SUSPENDED")
    assert (alice.bet(key="before", banker=1000), transfer(operator, "alice", 7).json()) == (receipt, deposit)
    studio.result(BANKER_SIX)
    assert transfer(operator, "alice", -100_957).json()["balance"] == alice.api.read("me")["balance"] == 0


@pytest.mark.both_databases
def test_the_credit_limit_counts_every_currency_since_the_start_and_withdrawals_make_room(studio, operator):
    Currency.objects.create(code="JPY", decimals=0, multiplier=150)
    Bettor(studio, "ken", currency="JPY", funds=1500)
    Bettor(studio, "eve", operator="Rival")
    Operator.objects.update(credit_limit=1020)

    refused = transfer(operator, "ken", 1501)
    assert (problem(refused), "leaves 1500 " in refused.json()["detail"]) == ((422, "CREDIT_LIMIT"), True)
    steps = [("ken", 1500), ("alice", 1), ("ken", 1500), ("alice", -100), ("ken", 151), ("ken", 150)]
    assert [transfer(operator, *step).status_code for step in steps] == [201, 422, 201, 201, 422, 201]

    Operator.objects.update(credit_limit=None)
    assert transfer(operator, "alice", 50).status_code == 201
    Operator.objects.update(credit_limit=0)
    assert [transfer(operator, "ken", amount).status_code for amount in (-3150, 1)] == [201, 422]
    assert credit.used(Operator.objects.get(name="Casino")) == Fraction("999.50")


def test_only_staff_lift_their_block_and_the_log_does_not_name_the_player(
    studio, alice, operator, staff_client
):
    client, url = staff_client("Finance"), f"/admin/settlement/player/{alice.player.pk}"
    studio.open()
    stale = Tab(client, f"{url}/block/")
    assert (
        "Suspected collusion."
        in Tab(client, f"{url}/block/").press("Block", reason="Suspected collusion.").reads
    )
    assert stale.press("Block", reason="Again.").says == ["This player is already blocked by staff."]

    shown = operator.patch("operator/players/alice", {"blocked": False}).json()
    assert (shown["blocked"], shown["blocked_by_provider"]) == (True, True)
    assert alice.refusal(banker=100) == "PLAYER_EXCLUDED"

    stale = Tab(client, f"{url}/unblock/")
    Tab(client, f"{url}/unblock/").press("Unblock", reason="Cleared.")
    assert alice.refusal(banker=100) is None

    Tab(client, f"{url}/block/").press("Block", reason="A court order.")
    assert "A court order." in stale.press("Unblock", reason="Cleared.").says[0]
    assert alice.refusal(banker=100) == "PLAYER_EXCLUDED"
    logged = StaffAction.objects.filter(target_type="settlement.player").values_list("target", flat=True)
    assert list(logged) == [f"Player {alice.player.pk}"] * 3
