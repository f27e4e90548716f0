"""Finance sends a stuck call again, or closes it. Neither may move a cent twice."""

from functools import partial
from uuid import uuid4

import pytest
from asgiref.sync import async_to_sync
from django.contrib.auth.models import User
from django.db import connection, transaction

from common.errors import Refusal
from settlement import adjustments, allowances, proposals
from settlement.models import Closing, Outcome, WalletCall
from settlement.wallets import client, outbox, remedies
from tables.models import Incident
from tests.support.races import race
from tests.support.studio import BANKER_SIX, PLAYER_NINE
from tests.support.wallet import answer

NO, DOWN = answer(403, {"code": "PLAYER_EXCLUDED"}), answer(500, b"Down")


@pytest.fixture
def act(studio):
    return lambda name: studio.act(User.objects.get_or_create(username=name)[0])


def refusal(action, *args, **options):
    try:
        action(*args, **options)
    except Refusal as refused:
        return refused.code
    return None


def unpaid_win(wallet, stake, name="sam"):
    """Return a credit of 1.95 times the stake, which has not been sent yet."""
    wallet.studio.open()
    wallet.player(name).bet(banker=stake)
    wallet.studio.result(BANKER_SIX)
    return WalletCall.objects.latest("pk")


@pytest.mark.both_databases
def test_a_closing_holds_the_call_until_a_second_person_answers(wallet, studio, act):
    credit, wallet.faults["credit"] = unpaid_win(wallet, 60_000), DOWN
    wallet.deliver()
    first = remedies.close(credit, act=act("fay"))
    assert first.state == "pending"
    assert [*remedies.needing_attention(studio.clock())] == [*remedies.awaiting_approval()] == [credit]

    studio.clock.advance(3600)
    assert refusal(remedies.send_again, credit, act=act("gus")) == "CLOSING_PENDING"
    assert refusal(remedies.close, credit, act=act("gus")) == "CLOSING_PENDING"
    assert refusal(remedies.send_all_again, wallet.operator, act=act("gus")) == "NO_CHANGE"
    assert refusal(remedies.approve, first, act=act("fay")) == "SECOND_PERSON_REQUIRED"
    wallet.deliver()
    assert len(wallet.calls("credit")) == 1

    remedies.reject(first, act=act("gus"))
    wallet.deliver()
    assert (len(wallet.calls("credit")), proposals.unread_rejections(first.by_id)) == (2, [first])

    second = remedies.close(credit, act=act("fay"))
    assert refusal(remedies.approve, first, act=act("gus")) == "ALREADY_DECIDED"
    remedies.approve(second, act=act("gus"))
    del wallet.faults["credit"]
    studio.clock.advance(3600)
    assert refusal(remedies.send_again, credit, act=act("gus")) == "CALL_ENDED"
    wallet.deliver()
    assert (credit.state, len(wallet.calls("credit")), wallet.balances["sam"]) == ("closed", 2, 40_000)
    assert allowances.read(second.by_id, studio.clock()).by_proposer == 0

    debit = WalletCall.objects.get(name="debit")
    assert {refusal(each, debit, act=act("fay")) for each in (remedies.close, remedies.send_again)} == {
        "CALL_IS_DEBIT"
    }


def test_closings_and_adjustments_share_one_allowance(wallet, act):
    sams, kims = unpaid_win(wallet, 40_000), unpaid_win(wallet, 20_000, "kim")
    assert remedies.close(sams, act=act("fay")).state == "applied"
    assert remedies.close(kims, act=act("fay")).state == "pending"
    adjust = partial(adjustments.adjust, sams.player, act=act("gus"))
    assert [adjust(amount=amount, key=uuid4()).state for amount in (22_001, 22_000)] == ["pending", "posted"]


@pytest.mark.both_databases
def test_sending_all_again_leaves_a_debt_and_closing_that_frees_the_call_behind_it(wallet, studio, act):
    studio.set_source(trust="trusted")
    unpaid_win(wallet, 1000)
    wallet.faults["adjust"] = NO
    studio.correct(PLAYER_NINE)
    studio.correct(BANKER_SIX)
    debt, behind = WalletCall.objects.filter(name="adjust").order_by("pk")
    adjustments.adjust(debt.player, amount=7, key=uuid4(), act=act("fay"))
    wallet.deliver()
    assert (outbox.waits_behind(behind), outbox.held_up_by(debt)) == (debt, [behind])

    def sent():
        wallet.received.clear()
        wallet.deliver()
        return [body["amount"] for body in wallet.calls("adjust")]

    assert (sent(), remedies.send_all_again(wallet.operator, act=act("fay")), sent()) == ([], 1, [7])
    remedies.send_again(debt, act=act("fay"))
    assert (sent(), sent()) == ([-1950], [])
    remedies.close(debt, act=act("fay"))
    assert sent() == [1950]


def test_a_sender_that_stalls_past_its_lease_sends_nothing_and_its_late_yes_is_not_lost(wallet, studio, act):
    small, large = unpaid_win(wallet, 1000), unpaid_win(wallet, 60_000, "kim")
    claimed = outbox.claim(wallet.operator, limit=2, now=studio.clock())
    assert refusal(remedies.close, small, act=act("fay")) == "CALL_IN_FLIGHT"
    assert refusal(remedies.send_again, small, act=act("fay")) == "CALL_IN_FLIGHT"

    studio.clock.advance(6)
    closed, pending = (remedies.close(call, act=act("fay")) for call in (small, large))
    caller = client.OperatorClient(wallet.operator.pk, opens_after=1)
    for each in claimed:
        async_to_sync(wallet.sender.send)(caller, client.Endpoint.of(wallet.operator, studio.clock()), *each)
    wallet.deliver()
    studio.clock.advance(3600)
    wallet.deliver()
    assert wallet.calls("credit") == []

    yes = client.Answer(Outcome.DONE, "{}", 200, 1)
    outbox.record([outbox.Try(call, yes, studio.clock()) for call, _ in claimed], now=studio.clock())
    assert refusal(remedies.approve, pending, act=act("gus")) == "CALL_ENDED"
    assert (large.state, pending.has_lapsed, [*remedies.awaiting_approval()]) == ("done", True, [])
    assert (closed.call.state, small.tries.latest("pk").outcome) == ("closed", "done")
    assert small.key in Incident.objects.get(code="WALLET_CALL_DONE_AND_CLOSED").message


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_a_sender_and_finance_never_both_get_a_call(wallet, studio, act, monkeypatch):
    fay = act("fay")

    def close(call):
        return partial(refusal, remedies.close, call, act=fay)

    def claim():
        return len(outbox.claim(wallet.operator, limit=1, now=studio.clock()))

    def claim_and_stall():
        with transaction.atomic():
            claimed = claim()
            Closing.objects.filter(pk=0).update(reason="")
        return claimed

    run = partial(race, stalled="settlement_closing")
    assert run([close(unpaid_win(wallet, 1000)), claim]) == [None, 0]
    assert run([claim_and_stall, close(unpaid_win(wallet, 1000, "kim"))]) == [1, "CALL_IN_FLIGHT"]

    # Without the row's lock, finance closes a call that is being sent.
    call = unpaid_win(wallet, 1000, "lee")
    monkeypatch.setattr(type(connection.features), "has_select_for_update", False)
    assert run([claim_and_stall, close(call)]) == [1, None]
