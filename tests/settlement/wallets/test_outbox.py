"""Rollbacks, credits and adjusts, from being written until the wallet has done them."""

import asyncio
from contextlib import suppress
from uuid import uuid4

import httpx
import pytest
from asgiref.sync import async_to_sync
from django.db import DatabaseError, connection, transaction

from common.errors import Refusal
from settlement import adjustments, audit, erasure, settle
from settlement.disputes import choices, decisions
from settlement.models import Entry, Wallet, WalletCall, WalletTry
from settlement.wallets import breaker, outbox, sender, watch
from tables.models import Incident
from tests.support.studio import BANKER_SIX, PLAYER_NINE, TIE
from tests.support.wallet import answer

pytestmark = pytest.mark.both_databases


@pytest.fixture
def won(studio, sam):
    """Sam has won 950, and the credit is yet to be sent. The source's corrections apply by themselves."""
    studio.set_source(trust="guarded", corrections_per_round=9)
    sam.bet(banker=1000)
    studio.result(BANKER_SIX)


def sent(wallet):
    return [(name, body["amount"]) for name, body in wallet.received if name != "debit"]


def decide(studio, by, choice, **options):
    basis, act = choices.basis(studio.round), studio.act(by=by)
    return decisions.decide(studio.dispute, choice=choice, basis=basis, act=act, **options)


def test_a_loss_a_cancel_and_a_late_bet_each_get_their_one_credit(wallet, studio, sam, clock):
    sam.bet(player=1000)
    studio.result(BANKER_SIX)
    studio.open()
    sam.bet(player=1000)
    studio.cancel()
    studio.open()
    sam.bet(banker=1000)
    studio.send("round.close")  # within the margin
    studio.result(BANKER_SIX)
    wallet.deliver()
    credits = [(each["amount"], each["bets"][0]["refund_reason"]) for each in wallet.calls("credit")]
    assert (credits, wallet.balances["sam"]) == ([(0, None), (1000, "cancelled"), (1000, "late")], 99_000)


def test_corrections_and_a_void_follow_their_credit_in_order_and_leave_its_body_alone(
    wallet, studio, won, clock
):
    wallet.faults["credit"] = answer(500, b"")
    wallet.deliver()
    studio.correct(
        PLAYER_NINE
    )  # the local wallet is empty, but the guardrail on overdrawing does not count it
    studio.correct(TIE)
    studio.correct(TIE)
    studio.set_source(corrections_per_hour=9)
    studio.correct(BANKER_SIX)
    studio.cancel()
    del wallet.faults["credit"]
    wallet.deliver()

    adjusts = [("adjust", amount) for amount in (-1950, 1000, 950, -950)]
    assert (sent(wallet), wallet.balances["sam"]) == ([("credit", 1950)] * 2 + adjusts, 100_000)
    assert wallet.calls("credit")[0] == wallet.calls("credit")[1]
    assert [
        (each["reason"], each["round"], each["bets"][0]["status"]) for each in wallet.calls("adjust")
    ] == [
        (reason, studio.round.pk, status)
        for reason, status in [
            ("correction", "lost"),
            ("correction", "push"),
            ("correction", "won"),
            ("void", "refunded"),
        ]
    ]


def test_an_adjust_is_net_of_goodwill_and_a_preview_counts_the_balances_that_it_cannot_see(
    wallet, studio, won, staff
):
    studio.set_source(trust="manual")
    studio.correct(PLAYER_NINE)
    revision = studio.round.revisions.latest("pk")
    preview = settle.preview(studio.round, revision)
    assert (preview.overdrawn_wallets, preview.unseen_wallets) == (0, 1)

    decide(studio, staff("fiona"), "accept", revision_id=revision.pk, clawback=False)
    wallet.deliver()
    assert (sent(wallet), wallet.balances["sam"]) == ([("credit", 1950)], 100_950)


def test_finances_adjustment_is_one_call_that_keeps_its_reason_to_itself(wallet, studio, sam, staff):
    key, act = uuid4(), studio.act(by=staff("fiona"), reason="We suspect this player.")
    for _ in range(2):
        adjustments.adjust(sam.player, amount=-500, key=key, act=act)
    assert sam.pushed == []
    wallet.deliver()
    [call] = wallet.calls("adjust")
    assert call == {
        "id": call["id"],
        "external_id": "sam",
        "currency": "FUN",
        "amount": -500,
        "reason": "adjustment",
    }
    assert (sam.balance, sam.pushed) == (0, [{"type": "balance", "data": {"balance": 99_500}}])


def test_a_call_is_sent_again_after_a_second_and_then_less_often_until_it_is_done(wallet, won, clock):
    wallet.faults["credit"] = answer(502, b"<h1>Bad\0 gateway</h1>")
    waits = []
    for _ in range(11):
        wallet.deliver()
        waits.append((WalletCall.objects.get(name="credit").due_at - clock()).total_seconds())
        clock.advance(waits[-1])
    assert waits == [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]
    del wallet.faults["credit"]
    wallet.deliver()
    clock.advance(3600)
    wallet.deliver()
    tries = list(WalletTry.objects.order_by("pk").values_list("outcome", "status", "text"))
    assert tries == [("unknown", 502, "<h1>Bad\ufffd gateway</h1>")] * 11 + [
        ("done", 200, '{"balance": 100950}')
    ]
    assert len(wallet.calls("credit")) == 12


def test_a_call_whose_sender_dies_goes_to_another_and_the_late_answer_changes_nothing(wallet, won, clock):
    [(call, _)] = outbox.claim(wallet.operator, limit=9, now=clock())
    clock.advance(5.9)
    wallet.deliver()
    assert sent(wallet) == []
    clock.advance(0.1)
    wallet.deliver()
    outbox.record([outbox.Try(call, outbox.Answer("unknown", "Too slow."), clock())], now=clock())
    call.refresh_from_db()
    assert (sent(wallet), call.state, call.due_at) == ([("credit", 1950)], "done", None)


def test_a_refused_credit_is_tried_again_but_a_debt_stays_and_both_raise_an_incident(
    wallet, studio, won, clock
):
    def incidents():
        watch.watch(clock())
        return list(Incident.objects.filter(resolved_at=None).values_list("message", flat=True))

    wallet.faults["credit"] = answer(401, {"code": "SESSION_EXPIRED"})
    assert incidents() == []
    wallet.deliver()
    assert "wallet of Seamless. Refused calls: 1. Unanswered calls: 0." in incidents()[0]
    wallet.faults = {"adjust": answer(402, {"code": "INSUFFICIENT_FUNDS"})}
    clock.advance(1)
    wallet.deliver()
    assert incidents() == []

    studio.correct(PLAYER_NINE)
    studio.correct(BANKER_SIX)  # to send this one would pay the win a second time
    for _ in range(2):
        wallet.deliver()
        clock.advance(200)
    assert sent(wallet)[2:] == [("adjust", -1950)]
    assert len(incidents()) == 1
    clock.advance(200)
    assert "Refused calls: 1. Unanswered calls: 1." in incidents()[0]
    with pytest.raises(Refusal, match="has yet to accept a call"):
        erasure.erase(WalletCall.objects.first().player, act=studio.act())


def test_a_refusal_does_not_show_that_an_earlier_try_was_not_applied(wallet, won, clock):
    refusal, seen = answer(403, {"code": "PLAYER_EXCLUDED"}), []
    for wallet.faults["credit"] in (refusal, answer(500, b""), refusal, None):
        wallet.deliver()
        seen.append(WalletCall.objects.get(name="credit").may_be_applied)
        clock.advance(10)
    assert seen == [False, True, True, False]


def test_one_players_stuck_call_holds_up_no_other_player_or_round(wallet, studio, sam):
    async def fail_the_first(body):
        return (
            answer(500, b"")
            if body["id"] == wallet.calls("credit")[0]["id"]
            else wallet.apply("credit", body)
        )

    wallet.faults["credit"] = fail_the_first
    sam.bet(banker=1000)
    wallet.player("tess").bet(banker=1000)
    studio.result(BANKER_SIX)
    studio.open()
    sam.bet(banker=200)
    studio.result(BANKER_SIX)
    wallet.deliver()
    assert dict(wallet.balances) == {"sam": 99_190, "tess": 100_950}


def test_calls_in_flight_are_bounded_and_a_dead_wallet_is_probed_with_one(
    wallet, studio, sam, settings, monkeypatch
):
    settings.WALLET_CONNECTIONS = 2
    monkeypatch.setattr(sender, "OPENS_AFTER", 2)
    monkeypatch.setattr(breaker, "REST_S", 3600)
    for name in "abcde":
        wallet.player(name).bet(banker=1000)
    studio.result(BANKER_SIX)

    async def hang_for_two_turns():
        failing = asyncio.Event()

        async def hang(body):
            await failing.wait()
            raise httpx.ReadError("reset")

        wallet.faults["credit"] = hang
        await wallet.sender.turn()
        await wallet.sender.turn()
        failing.set()
        await wallet.sender.finish()

    async_to_sync(hang_for_two_turns)()
    wallet.deliver()
    assert len(sent(wallet)) == 2

    wallet.sender.clients[wallet.operator.pk].breaker.probe_at_s = 0
    wallet.deliver()
    assert [body["external_id"] for body in wallet.calls("credit")] == ["a", "b", "c"]

    del wallet.faults["credit"]
    wallet.sender.clients[wallet.operator.pk].breaker.probe_at_s = 0
    studio.clock.advance(1)
    wallet.deliver()
    assert dict(wallet.balances) == dict.fromkeys("abcde", 100_950)


def test_each_failure_in_a_row_takes_a_connection_out_of_use(wallet, studio, sam, settings):
    settings.WALLET_CONNECTIONS = 3
    for name in "abcde":
        wallet.player(name).bet(banker=1000)
    studio.result(BANKER_SIX)
    wallet.faults["credit"] = httpx.ReadError("reset")
    so_far = []
    for _ in range(3):
        async_to_sync(wallet.turn)()
        so_far.append("".join(body["external_id"] for body in wallet.calls("credit")))
        studio.clock.advance(1)
    assert so_far == ["abc", "abcd", "abcde"]


def test_a_restored_database_repeats_an_id_only_for_the_same_call(wallet, studio, sam):
    sam.bet(banker=1000)
    seq = studio.seq
    for result in (BANKER_SIX, BANKER_SIX, PLAYER_NINE):
        with suppress(InterruptedError), transaction.atomic():
            studio.seq = seq
            studio.result(result)
            wallet.deliver()
            raise InterruptedError
    first, again, other = (call["id"] for call in wallet.calls("credit"))
    assert first == again != other
    assert wallet.balances["sam"] == 100_950


def test_erasure_takes_the_wallets_words_too(wallet, studio, sam, staff):
    wallet.faults["debit"] = answer(404, {"error": "No player sam."})
    sam.refusal(banker=100)
    wallet.deliver()
    erasure.erase(sam.player, act=studio.act())
    assert list(WalletTry.objects.values_list("text", flat=True)) == ["(erased)"]
    with pytest.raises(Refusal, match="erased"):
        adjustments.adjust(sam.player, amount=-1, key=uuid4(), act=studio.act(by=staff("fiona")))


def copy(row, **changes):
    vars(row).update(changes, id=None)
    row.save()


@pytest.mark.cooks_the_books
def test_the_audit_names_each_kind_of_difference(wallet, studio, won):
    studio.open()
    tess = wallet.player("tess")
    tess.bet(banker=300)
    wallet.faults["debit"] = answer(500, b"")
    tess.refusal(banker=700)
    calls = WalletCall.objects.filter
    frauds = {
        "of 700 is done. Its slip holds 0, and its rollback gives back 700": lambda: calls(
            amount=700, name="debit"
        ).update(state="done"),
        "of 300 is rolled_back. Its slip holds 0, and its rollback gives back 0": lambda: calls(
            amount=300
        ).update(state="rolled_back"),
        "of 300 is unanswered": lambda: calls(amount=300).update(state="unanswered"),
        "1 bets are finished, and 2 credits name 2 bets": lambda: copy(
            calls(name="credit").get(), key="twice"
        ),
        "0 bets are finished, and 1 credits": lambda: copy(
            calls(name="credit").get(), key="early", player_id=tess.player.pk, round_id=studio.round.pk
        ),
        "pays for a round on which its player has no bet": lambda: copy(
            calls(name="credit").get(), key="stray", player_id=tess.player.pk
        ),
        "round none: calls add 1950": lambda: copy(
            calls(name="credit").get(), key="gift", name="adjust", round_id=None
        ),
        "calls add 950 to the operator's wallet, and the ledger says 2900": lambda: copy(
            Entry.objects.get(cause="withdrawal")
        ),
        "the operator holds their money, yet 1 is here": lambda: Wallet.objects.update(balance=1),
    }
    assert list(audit.differences()) == []
    for finding, fraud in frauds.items():
        with transaction.atomic():
            fraud()
            assert any(finding in difference for difference in audit.differences()), finding
            transaction.set_rollback(True)
    for statement in ("DELETE FROM settlement_walletcall", "UPDATE settlement_walletcall SET amount = 1"):
        with pytest.raises(DatabaseError, match="refuses"), transaction.atomic():
            connection.cursor().execute(statement)
