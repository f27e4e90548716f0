"""A slip whose money the operator holds."""

import asyncio

import httpx
import pytest
from asgiref.sync import async_to_sync
from django.db import OperationalError

from settlement import bets, operator_settings, player_protection, players
from settlement.models import Entry, RefusedBet, WalletCall
from settlement.wallets import betting, breaker, client
from tests.support.api import Api, in_thread, problem
from tests.support.studio import BANKER_SIX, NIUNIU, Bettor
from tests.support.wallet import answer

pytestmark = pytest.mark.both_databases


def applied_then(wallet, then):
    """A fault: the wallet takes the debit, `then` happens in the test's thread, and the wallet says yes."""

    async def fault(body):
        yes = wallet.apply("debit", body)
        await in_thread(then)
        return yes

    return fault


def slip_of(bettor, key="k", stake=1000):
    clock = bettor.studio.clock
    session = players.authenticate(bettor.token, clock())
    return bets.SlipRequest(session, bettor.studio.round.pk, [bets.Wager("banker", stake)], key, clock)


def test_a_round_is_two_debits_and_one_credit_and_the_local_wallet_rests_at_zero(wallet, studio, sam, alice):
    operator = Api(players.OperatorKey.issue(operator=wallet.operator, now=studio.clock()))
    sam.token = operator.post("operator/players/sam/tokens", {"session": "cart 7"}).json()["token"]
    first = sam.bet(key="k", banker=1000, tie=100)
    assert (first["balance"], sam.bet(banker=200)["balance"], sam.balance) == (98_900, 98_700, 0)
    assert sam.bet(key="k", banker=1000, tie=100) == first
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    wallet.deliver()

    debit, second = wallet.calls("debit")
    about = {"external_id": "sam", "currency": "FUN", "round": studio.round.pk, "round_key": studio.key}
    about |= {"table": "B001", "game": "baccarat"}
    stakes = [{"spot": "banker", "stake": 1000, "held": 1000}, {"spot": "tie", "stake": 100, "held": 100}]
    assert debit == {"id": debit["id"], **about, "amount": 1100, "session": "cart 7", "bets": stakes}
    [credit] = wallet.calls("credit")
    assert credit.items() >= (about | {"amount": 2340, "debits": [debit["id"], second["id"]]}).items()
    lost = {"id": first["bets"][1]["id"], "status": "lost", "returned": 0, "refund_reason": None}
    assert [bet["returned"] for bet in credit["bets"]] == [1950, 0, 390]
    assert credit["bets"][1] == stakes[1] | lost

    assert (wallet.balances["sam"], sam.balance, alice.net) == (101_040, 0, 950)
    assert [(each["type"], each["data"]["balance"]) for each in sam.pushed] == [
        ("bets.settled", 98_700),
        ("balance", 101_040),
    ]
    assert operator.read("operator/players/sam")["balance"] == 101_040
    deposit = operator.post("operator/players/sam/transfers", {"amount": 1}, key="t")
    assert problem(deposit) == (409, "WALLET_IS_SEAMLESS")


def test_the_debit_is_all_that_the_slip_holds(wallet, make_studio):
    studio = make_studio(game="niuniu", table="N1")
    studio.open()
    receipt = wallet.player("sam").bet(studio.round, p1_double=100)
    assert wallet.calls("debit")[0]["amount"] == receipt["bets"][0]["held"] > 100
    studio.result(NIUNIU)


def test_a_hopeless_slip_costs_no_call(wallet, make_studio):
    studio = make_studio(table="B2", max_exposure="10.00")
    sam = wallet.player("sam")
    sam.studio = studio
    studio.open()
    assert [sam.refusal(nothing=100), sam.refusal(banker=1), sam.refusal(tie=1000)] == [
        "UNKNOWN_SPOT",
        "BELOW_MINIMUM",
        "TABLE_EXPOSURE",
    ]
    player_protection.set_limit(sam.player, kind="stake", period="day", amount=1000, now=studio.clock())
    assert sam.refusal(banker=1001) == "LIMIT_REACHED"
    assert (wallet.received, WalletCall.objects.count()) == ([], 0)
    sam.bet(player=1000)  # the whole cap, so the first check must have added nothing
    studio.close()
    assert (sam.refusal(banker=100), len(wallet.received)) == ("BETTING_CLOSED", 1)


def test_a_definite_no_reaches_the_player_and_needs_no_rollback(wallet, sam):
    statuses = {
        "INSUFFICIENT_FUNDS": 422,
        "LIMIT_REACHED": 422,
        "PLAYER_EXCLUDED": 403,
        "SESSION_EXPIRED": 401,
    }
    for code, status in statuses.items():
        wallet.faults["debit"] = answer(409, {"code": code, "message": "<b>No</b>"})
        slip = {"round": sam.studio.round.pk, "bets": [{"spot": "banker", "stake": 100}]}
        assert problem(sam.api.post("bets", slip, key="k")) == (status, code)
    wallet.deliver()
    assert (wallet.calls("rollback"), sam.bets) == ([], [])
    assert list(RefusedBet.objects.order_by("pk").values_list("code", flat=True)) == list(statuses)


def test_a_lost_answer_is_rolled_back_and_the_same_key_then_tries_afresh(wallet, sam):
    async def drop_the_answer(body):
        wallet.apply("debit", body)
        raise httpx.ReadError("reset")

    wallet.faults["debit"] = drop_the_answer
    assert (sam.refusal(key="k", banker=1000), sam.bets) == ("WALLET_UNAVAILABLE", [])
    del wallet.faults["debit"]
    sam.bet(key="k", banker=1000)
    sam.studio.result(BANKER_SIX)
    wallet.deliver()
    lost, fresh = (debit["id"] for debit in wallet.calls("debit"))
    assert [(name, body.get("debit") or body["debits"]) for name, body in wallet.received[2:]] == [
        ("rollback", lost),
        ("credit", [fresh]),
    ]
    assert wallet.balances["sam"] == 100_950


def test_a_bet_is_timed_by_the_wallets_yes(wallet, sam, clock):
    wallet.faults["debit"] = applied_then(wallet, lambda: clock.advance(2))
    expected = clock.stamp(2)
    assert sam.bet(banker=100)["bets"][0]["placed_at"] == expected


@pytest.mark.parametrize("meanwhile", ["a card", "the cutoff", "a limit", "the sender gives up"])
def test_a_yes_that_comes_too_late_makes_no_bet(wallet, studio, sam, clock, meanwhile):
    limit = {"kind": "loss", "period": "day", "amount": 1, "now": clock()}
    happening, code = {
        "a card": (lambda: studio.card("P1", "2C"), "BETTING_CLOSED"),
        "the cutoff": (lambda: clock.advance(20), "BETTING_CLOSED"),
        "a limit": (lambda: player_protection.set_limit(sam.player, **limit), "LIMIT_REACHED"),
        "the sender gives up": (lambda: (clock.advance(6), wallet.deliver()), "WALLET_UNAVAILABLE"),
    }[meanwhile]
    wallet.faults["debit"] = applied_then(wallet, happening)
    assert sam.refusal(banker=1000) == code
    wallet.deliver()
    assert (sam.bets, len(wallet.calls("rollback")), wallet.balances["sam"]) == ([], 1, 100_000)
    assert not Entry.objects.exists()


def test_the_wait_ends_at_the_cutoff_and_an_unknown_answer_is_then_too_late(wallet, studio, sam, clock):
    clock.advance((studio.round.cutoff - clock()).total_seconds() - 0.01)
    wallet.faults["debit"] = lambda body: asyncio.Future()
    assert sam.refusal(banker=100) == "BETTING_CLOSED"
    assert client.for_players(wallet.operator.pk, "debit").breaker.failures == 0

    studio.cancel()
    studio.open()

    async def fail_after_the_card(body):
        await in_thread(lambda: studio.card("P1", "2C"))
        return answer(500, b"")

    wallet.faults["debit"] = fail_after_the_card
    assert sam.refusal(banker=100) == "BETTING_CLOSED"
    wallet.deliver()
    assert len(wallet.calls("rollback")) == 2


@pytest.mark.parametrize("dies", ["before the call", "after the yes"])
def test_a_debit_whose_process_dies_is_rolled_back(wallet, sam, clock, monkeypatch, dies):
    slip = slip_of(sam)
    begun = bets.submit(slip)
    if dies == "after the yes":
        monkeypatch.setattr(bets, "BetView", lambda *_: (_ for _ in ()).throw(OperationalError()))
        with pytest.raises(OperationalError):
            async_to_sync(betting.finish)(slip, begun, in_thread)
        assert wallet.balances["sam"] == 99_000
    clock.advance(5.9)
    wallet.deliver()
    assert wallet.calls("rollback") == []
    clock.advance(0.1)
    wallet.deliver()
    wallet.deliver()
    assert ([call["debit"] for call in wallet.calls("rollback")], wallet.balances["sam"]) == (
        [begun.call.id],
        100_000,
    )


@pytest.mark.parametrize(
    "fault",
    [None, answer(500, b""), answer(402, {"code": "INSUFFICIENT_FUNDS"})],
    ids=["yes", "unknown", "no"],
)
def test_a_retry_waits_for_the_debit_under_way_and_shares_its_end(wallet, sam, monkeypatch, fault):
    monkeypatch.setattr(betting, "FIRST_LOOK_S", 0.001)
    wallet.faults["debit"] = fault
    slip = slip_of(sam)
    first, retry = bets.submit(slip), bets.submit(slip)
    assert sam.refusal(key="k", banker=999) == "IDEMPOTENCY_CONFLICT"

    async def both():
        waits = (betting.finish(slip, step, in_thread) for step in (retry, first))
        return await asyncio.gather(*waits, return_exceptions=True)

    one, other = async_to_sync(both)()
    assert (vars(one) == vars(other)) if fault else (one == other and len(sam.bets) == 1)
    assert len(wallet.calls("debit")) == 1


def test_a_retry_rolls_back_an_abandoned_debit_and_tries_afresh(wallet, sam, clock):
    abandoned = bets.submit(slip_of(sam))
    clock.advance(6)
    sam.bet(key="k", banker=1000)
    wallet.deliver()
    assert [call["debit"] for call in wallet.calls("rollback")] == [abandoned.call.id]
    assert (len(sam.bets), wallet.balances["sam"]) == (1, 99_000)


def test_a_wallet_that_keeps_failing_is_refused_without_a_call_until_a_probe_gets_through(
    wallet, studio, sam, monkeypatch
):
    receipt = sam.bet(key="first", banker=100)
    wallet.faults["debit"] = httpx.ConnectError("refused")
    monkeypatch.setattr(breaker, "REST_S", 3600)
    assert {sam.refusal(banker=100) for _ in range(8)} == {"WALLET_UNAVAILABLE"}
    assert len(wallet.calls("debit")) == WalletCall.objects.filter(name="debit").count() == 1 + 5
    assert sam.bet(key="first", banker=100) == receipt

    other = Bettor(studio, "olga", funds=0, operator="Other")
    changes = {"wallet_url": wallet.operator.wallet_url}
    secret, wallet.secret = (
        wallet.secret,
        operator_settings.configure(other.player.operator, changes, act=studio.act()),
    )
    del wallet.faults["debit"]
    other.bet(banker=100)

    wallet.secret = secret
    client.for_players(wallet.operator.pk, "debit").breaker.probe_at_s = 0
    assert [sam.refusal(banker=100), sam.refusal(banker=100)] == [None, None]


def test_errors_about_one_player_stop_only_that_players_calls(wallet, sam, monkeypatch):
    async def unknown_player(body):
        return answer(404, b"Who?") if body["external_id"] == "sam" else wallet.apply("debit", body)

    wallet.faults["debit"] = unknown_player
    monkeypatch.setattr(breaker, "REST_S", 3600)
    assert {sam.refusal(banker=100) for _ in range(6)} == {"WALLET_UNAVAILABLE"}
    assert (len(wallet.received), wallet.player("tess").refusal(banker=100)) == (5, None)


def test_me_asks_the_wallet_once_a_second_and_keeps_its_last_word_while_it_is_away(wallet, sam, clock):
    def balance():
        return sam.api.read("me")["balance"]

    assert (balance(), balance(), len(wallet.calls("balance"))) == (100_000, 100_000, 1)
    assert wallet.calls("balance")[0].keys() == {"id", "external_id", "currency", "session"}
    wallet.balances["sam"] = -5
    wallet.pass_a_second()
    assert balance() == -5
    wallet.faults["balance"] = answer(503, b"")
    wallet.pass_a_second()
    assert (balance(), balance(), len(wallet.calls("balance"))) == (-5, -5, 3)


@pytest.mark.parametrize("fault", [None, answer(503, b"")], ids=["yes", "unknown"])
def test_a_slow_answer_about_the_balance_does_not_replace_a_later_bets(wallet, sam, clock, fault):
    async def slow(body):
        old = fault or wallet.apply("balance", body)
        await in_thread(lambda: (clock.advance(0.5), sam.bet(banker=1000)))
        return old

    wallet.faults["balance"] = slow
    assert sam.api.read("me")["balance"] == 99_000
