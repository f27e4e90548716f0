"""What a request may look like: other serializers' spelling, and fields that we do not have."""

import json

import jsonschema
import pytest

from cutcard.api.openapi import views
from settlement.models import RefusedBet
from tests.support.api import problem

ALICE = "operator/players/alice"
CURRENCY, DIRECTION = (409, "CURRENCY_MISMATCH"), (422, "DIRECTION_MISMATCH")


def fits(value, name):
    document = json.loads(views.document())
    schema = {"$ref": f"#/components/schemas/{name}", "components": document["components"]}
    return jsonschema.Draft202012Validator(schema).is_valid(value)


def test_null_for_an_optional_field_changes_nothing(operator, alice, clock):
    limit = {"kind": "loss", "period": "day", "amount": 500}
    before = operator.patch(ALICE, {"blocked": True, "limits": [limit]}).json()
    nothing = {"blocked": None, "excluded_until": None, "limits": None}
    assert (operator.patch(ALICE, nothing).json(), fits(nothing, "PlayerChange")) == (before, True)
    token = operator.post(f"{ALICE}/tokens", default := {"life_seconds": None}).json()
    assert (token["expires_at"], fits(default, "NewToken")) == (clock.stamp(12 * 3600), True)


@pytest.mark.parametrize("until", ["2098-12-31t23:59:60z", "2099-01-01T07:59:59.9999999999+08:00"])
def test_a_time_may_be_any_of_rfc_3339(operator, alice, until):
    answer = operator.patch(ALICE, {"excluded_until": until}).json()
    assert answer["excluded_until"] == "2098-12-31T23:59:59.999Z"


def test_a_query_takes_a_whole_number_with_a_fraction_and_null(studio, alice):
    studio.open()
    alice.bet(banker=100, tie=100)
    assert len(alice.api.read("bets?limit=1.0&cursor=null")["results"]) == 1
    assert problem(alice.api.get("bets?limit=1.5")) == (400, "INVALID_REQUEST")


def test_the_answer_names_the_fields_that_were_ignored(operator, alice):
    new = {"external_id": "carol", "currency": "FUN"}
    answer = operator.post("operator/players", new | {"nickname": "C"}).json()
    assert (answer["ignored"], "ignored" in operator.post("operator/players", new).json()) == (
        ["nickname"],
        False,
    )
    limits = {"limits": [{"kind": "loss", "period": "day", "amount": 5, "note": ""}]}
    assert alice.api.put("me/limits", limits).json()["ignored"] == ["limits.0.note"]


class TestTransfers:
    def test_a_contradiction_is_refused(self, operator, alice):
        for body, refusal in [
            ({"amount": 15000, "currency": "JPY"}, CURRENCY),
            ({"amount": 15000, "CurrencyCode": "jpy"}, CURRENCY),
            ({"amount": -500, "currency": {"code": "JPY"}}, CURRENCY),
            ({"amount": 500, "type": "withdrawal"}, DIRECTION),
            ({"amount": 500, "Direction": "OUT"}, DIRECTION),
            ({"amount": 500, "transaction_type": "Cash-Out"}, DIRECTION),
            ({"amount": 500, "isWithdrawal": True}, DIRECTION),
            ({"amount": 500, "isDeposit": False}, DIRECTION),
            ({"amount": -500, "withdraw": False}, DIRECTION),
            ({"amount": -500, "kind": "deposit"}, DIRECTION),
            ({"amount": -500, "type": "withdraw", "action": "credit"}, DIRECTION),
        ]:
            answer = operator.post(f"{ALICE}/transfers", body, key="k")
            assert (problem(answer), alice.net) == (refusal, 0), body

    @pytest.mark.parametrize(
        ("body", "ignored"),
        [
            ({"amount": 500, "currency": "fun", "type": "DEPOSIT"}, None),
            ({"amount": -500, "currency_code": "FUN", "direction": "debit"}, None),
            ({"amount": 500, "type": "debit_card", "note": "withdrawal"}, ["type", "note"]),
            ({"amount": 500, "isWithdrawal": False, "credit": False}, ["isWithdrawal", "credit"]),
            ({"amount": 500, "currency": None, "currencyId": 7}, ["currency", "currencyId"]),
        ],
    )
    def test_anything_else_passes_and_can_be_repeated(self, operator, alice, body, ignored):
        first, again = (operator.post(f"{ALICE}/transfers", body, key="k").json() for _ in range(2))
        assert (first.get("ignored"), again, alice.net) == (ignored, first, body["amount"])


class TestBets:
    def post(self, alice, wager=(), **slip):
        bets = [{"spot": "banker", "stake": 100, **dict(wager)}]
        return alice.api.post("bets", {"round": alice.studio.round.pk, "bets": bets, **slip}, key="k")

    @pytest.mark.parametrize(
        ("extra", "refusal"),
        [
            ({"currency": "JPY"}, CURRENCY),
            ({"wager": {"currency": "JPY"}}, CURRENCY),
            ({"action": "cancel"}, DIRECTION),
        ],
    )
    def test_a_contradiction_is_refused_and_kept_for_staff(self, studio, alice, extra, refusal):
        studio.open()
        assert problem(self.post(alice, **extra)) == refusal
        assert (alice.net, RefusedBet.objects.get().code) == (0, refusal[1])

    def test_other_fields_pass_and_are_no_part_of_the_slip(self, studio, alice):
        studio.open()
        first = self.post(alice, {"type": "side"}, currency="FUN", action="bet").json()
        assert first.pop("ignored") == ["bets.0.type"]
        assert (self.post(alice).json(), alice.net) == (first, -100)


def test_money_with_a_decimal_point_is_refused_since_it_may_be_in_whole_units(studio, alice, operator):
    studio.open()
    limits = {"limits": [{"kind": "loss", "period": "day", "amount": 500.0}]}

    transfer = operator.post("operator/players/alice/transfers", b'{"amount": 150.00}', key="k")

    assert problem(transfer) == problem(alice.api.put("me/limits", limits)) == (400, "INVALID_REQUEST")
    assert transfer.json()["detail"].startswith("amount must be an integer of minor units")
    assert (alice.refusal(banker=100.0), alice.net) == ("INVALID_REQUEST", 0)
