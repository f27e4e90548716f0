"""Changing an operator's kind of wallet, and its secret."""

from functools import partial

import pytest
from django.core.management import CommandError, call_command
from standardwebhooks import Webhook

from settlement import bets, ledger, operator_settings, players
from settlement.models import Operator, WalletCall
from settlement.slip_rows import Locked
from settlement.wallets import calls, client, debits
from tables.models import StaffAction
from tests.support.races import race
from tests.support.studio import BANKER_SIX, PLAYER_NINE, Bettor

URL = "https://wallet.example/cutcard"


@pytest.fixture
def setoperator(capsys):
    def run(*arguments):
        call_command("setoperator", *arguments)
        return capsys.readouterr().out.strip()

    return run


@pytest.mark.both_databases
def test_an_operator_goes_seamless_and_back_only_with_no_money_outstanding(
    wallet, studio, alice, setoperator
):
    go, go_back = (partial(setoperator, "Casino", f"--set=wallet_url={url}") for url in (f" {URL}/ ", "none"))
    studio.set_source(trust="trusted")
    studio.open()
    alice.bet(banker=1000)
    with pytest.raises(CommandError, match=r"Players with a balance: 1\. Players with an open bet: 1"):
        go()
    studio.result(PLAYER_NINE)
    alice.withdraw(alice.balance)
    wallet.secret = go()
    assert (wallet.secret[:6], go(), Operator.objects.get(name="Casino").wallet_url) == ("whsec_", "", URL)
    assert wallet.secret not in str(list(StaffAction.objects.values()))

    studio.correct(BANKER_SIX)  # of a bet from before the change
    with pytest.raises(CommandError, match="Unanswered wallet calls: 1"):
        go_back()
    wallet.deliver()
    assert (wallet.balances["alice"], alice.balance) == (101_950, 0)

    assert (go_back(), Operator.objects.get(name="Casino").wallet_secret) == ("", "")
    studio.correct(PLAYER_NINE)
    assert (alice.api.read("me")["balance"], WalletCall.objects.count()) == (-1950, 1)
    with pytest.raises(CommandError, match="no secret to replace"):
        setoperator("Casino", "--rotate-wallet-secret")


def test_a_rotated_secret_signs_beside_the_new_one_for_the_overlap(wallet, clock, setoperator):
    def signers():
        wallet.operator.refresh_from_db()
        endpoint = client.Endpoint.of(wallet.operator, clock())
        request = client.signed(endpoint, calls.Balance("id", "sam", "FUN", None))
        assert "whsec" not in repr(endpoint)
        for secret in endpoint.secrets:
            Webhook(secret).verify(request.content, dict(request.headers))
        return list(endpoint.secrets)

    new = setoperator("Seamless", "--rotate-wallet-secret", "1.5")
    clock.advance(5399)
    assert signers() == [new, wallet.secret]
    clock.advance(1)
    assert signers() == [new]


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_a_switch_waits_for_a_deposit_and_a_rollback_for_a_slip(wallet, studio):
    def outcome(work):
        try:
            work()
        except Exception as error:
            return str(error)

    player = Bettor(studio, "alice", funds=0).player
    deposit = partial(ledger.transfer, player, amount=1, key="in", now=studio.clock())
    switch = partial(operator_settings.configure, player.operator, {"wallet_url": URL}, act=studio.act())
    deposited, switched = race(
        [partial(outcome, deposit), partial(outcome, switch)], stalled="settlement_transfer"
    )
    assert deposited is None
    assert "Players with a balance: 1" in switched

    studio.open()
    sam = wallet.player("sam")
    session = players.authenticate(sam.token, studio.clock())
    for key, stalled in [("slip first", "settlement_slip"), ("rollback first", "settlement_wallettry")]:
        slip = bets.SlipRequest(session, studio.round.pk, [bets.Wager("banker", 100)], key, studio.clock)
        pk = bets.submit(slip).pk
        take = partial(bets.submit, slip._replace(paid=debits.Paid(pk, 0)))
        unknown = client.Answer("unknown", "")
        roll_back = partial(
            debits.give_up, pk, sam.player.pk, unknown, debits.unavailable(), now=studio.clock()
        )
        if key == "slip first":  # giving up never waits for the wallet, which would keep a thread
            race([take, partial(pytest.raises, Locked, roll_back)], stalled=stalled)
            roll_back()
        else:
            race([roll_back, partial(outcome, take)], stalled=stalled)
    ends = WalletCall.objects.order_by("pk").values_list("name", "state")
    assert list(ends) == [("debit", "done"), ("debit", "rolled_back"), ("rollback", "unanswered")]
    assert len(sam.bets) == 1
