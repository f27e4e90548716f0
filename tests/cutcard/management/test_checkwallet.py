"""`cutcard checkwallet`, against wallets that keep the rules and wallets that each break one."""

import asyncio
import json
import re
import threading
from datetime import UTC, datetime
from io import StringIO

import httpx
import pytest
from django.core.management import CommandError, call_command
from standardwebhooks import Webhook

from settlement.wallets import client, reference
from settlement.wallets.checker.run import Report
from tests.support.wallet import answer

SECRET = "whsec_" + "c2VjcmV0" * 4
RULES = [result.name for result in Report().results]


class StrictWallet:
    """Checks all that a wallet may check, and repeats its first answer to an id. `fault` breaks one thing."""

    def __init__(self, fault=None, balance=1000):
        self.fault, self.balance = fault, balance
        self.answers, self.taken, self.rolled_back, self.paid, self.under_way = {}, {}, set(), {}, set()

    async def handle(self, request):
        name, call = request.url.path.removeprefix("/w/"), json.loads(request.content)
        if not self.is_signed(name, request):
            if self.fault == "stores its answer to a forgery":
                self.answers[call["id"]] = 401, {}
            return answer(401, {})
        if self.fault == "wants a session for a credit" and name == "credit":
            return answer(401, {"code": "SESSION_EXPIRED"})
        if self.fault == "redirects a rollback" and name == "rollback":
            return answer(307, b"")
        if call["id"] in self.answers and self.fault != f"repeats {name}":
            return answer(
                *((409, {}) if self.fault == "calls a repeat a conflict" else self.answers[call["id"]])
            )
        if call["id"] in self.under_way and self.fault != "has no unique index":
            return answer(409, {})
        self.under_way.add(call["id"])
        before = self.balance
        try:
            code = await getattr(self, f"on_{name}")(call)
        finally:
            self.under_way.discard(call["id"])
        said = before if self.fault == "answers with the balance before" else self.balance
        said = float(said) if self.fault == "answers a credit with a float" and name == "credit" else said
        self.answers[call["id"]] = (422, {"code": code}) if code else (200, {"balance": said})
        return answer(*self.answers[call["id"]])

    def is_signed(self, name, request):
        given, sent_s = (
            request.headers.get("webhook-signature", "").split(),
            request.headers["webhook-timestamp"],
        )
        sent = datetime.fromtimestamp(int(sent_s), UTC)
        if self.fault == f"trusts any {name}" or (self.fault == "lets no signature through" and not given):
            return True
        given = {"reads the first signature": given[:1], "reads the last signature": given[-1:]}.get(
            self.fault, given
        )
        is_fresh = (datetime.now(UTC) - sent).total_seconds() < 300 or self.fault == "ignores the time"
        return (
            is_fresh
            and Webhook(SECRET).sign(request.headers["webhook-id"], sent, request.content.decode()) in given
        )

    async def on_balance(self, call):
        return None if call["session"] == "s1" else "SESSION_EXPIRED"

    async def on_debit(self, call):
        assert call["round"] not in self.paid or self.fault
        assert call["amount"] == sum(bet["held"] for bet in call["bets"])
        before, was_late = self.balance, call["id"] in self.rolled_back
        await asyncio.sleep(0)  # a call that came at the same moment runs here
        is_late = {"forgets an early rollback": False, "looks for a rollback too soon": was_late}
        if is_late.get(self.fault, call["id"] in self.rolled_back):
            return "PLAYER_EXCLUDED"
        if call["amount"] > self.balance and self.fault != "overdraws":
            return "NO_MONEY" if self.fault == "has a code of its own" else "INSUFFICIENT_FUNDS"
        self.taken[call["id"]] = call
        self.balance = before if self.fault == "does not lock the account" else self.balance
        wrong = {"takes nothing": 0, "adds up the stakes": sum(bet["stake"] for bet in call["bets"])}
        self.balance -= wrong.get(self.fault, call["amount"])
        return None

    async def on_rollback(self, call):
        self.rolled_back.add(call["debit"])
        if debit := self.taken.pop(call["debit"], None):
            assert debit["amount"] == call["amount"]
            self.balance += 0 if self.fault == "gives nothing back" else call["amount"]
        elif self.fault in ("gives back what it never took", "repeats rollback") or (
            self.fault == "gives back what it refused" and call["debit"] in self.answers
        ):
            self.balance += call["amount"]

    async def on_credit(self, call):
        standing = [key for key, debit in self.taken.items() if debit["round"] == call["round"]]
        assert (call["debits"], call["round"] in self.paid) == (standing, False) or self.fault
        assert call["amount"] == sum(bet["returned"] for bet in call["bets"])
        if self.fault == "refuses a credit of 0" and not call["amount"]:
            return "LIMIT_REACHED"
        self.paid[call["round"]] = call["amount"]
        for key in standing:
            del self.taken[key]
        self.balance += call["amount"] * (2 if self.fault == "pays double" else 1)
        return None

    async def on_adjust(self, call):
        if "round" in call and not self.fault:
            assert self.paid[call["round"]] + call["amount"] == sum(bet["returned"] for bet in call["bets"])
        if self.fault == "hangs on an adjust with no round" and "round" not in call:
            await asyncio.Event().wait()
        if self.fault != "ignores an adjust":
            self.balance += abs(call["amount"]) if self.fault == "drops the sign" else call["amount"]


class Run:
    def __init__(self, url, *more, secret=SECRET, player="tess"):
        out, self.passed = StringIO(), True
        who = "--secret", secret, "--player", player, "--currency", "EUR"
        try:
            call_command("checkwallet", url, *who, *more, stdout=out)
        except CommandError as error:
            out.write(str(error))
            self.passed = False
        self.text = out.getvalue()
        assert secret[6:14] not in self.text

    def rules(self, verdict):
        return re.findall(rf"(?m)^{verdict} +(\S+)", self.text)


@pytest.fixture
def check(monkeypatch):
    def check(handle, *more):
        monkeypatch.setattr(client, "new_transport", lambda: httpx.MockTransport(handle))
        return Run("https://wallet.example/w/", "--session", "s1", *more)

    return check


def test_a_strict_wallet_passes_and_is_left_with_its_balance_and_no_open_debit(check):
    wallet = StrictWallet(balance=20)
    run = check(wallet.handle)

    assert (run.passed, run.rules("passed")) == (True, RULES), run.text
    assert (wallet.balance, wallet.taken) == (20, {})
    assert run.text.endswith("0 failed, 0 not run.\nThe balance is 20, as it was found.\n")


#: Each fault, the rule that must name it, and one near it that must not.
FAULTS = [
    ("calls a repeat a conflict", "balance", "debit"),
    ("takes nothing", "debit", "balance"),
    ("adds up the stakes", "whole-slip", "debit"),
    ("repeats debit", "debit-once", "debit"),
    ("has no unique index", "debit-race", "debit-once"),
    ("does not lock the account", "parallel-debits", "debit-race"),
    ("overdraws", "insufficient-funds", "debit"),
    ("has a code of its own", "insufficient-funds", "late-debit"),
    ("gives nothing back", "rollback", "rollback-untaken"),
    ("repeats rollback", "rollback-once", "rollback"),
    ("gives back what it never took", "rollback-untaken", "rollback-once"),
    ("gives back what it refused", "rollback-untaken", "late-debit"),
    ("forgets an early rollback", "late-debit", "rollback-untaken"),
    ("looks for a rollback too soon", "rollback-race", "late-debit"),
    ("pays double", "credit", "zero-credit"),
    ("repeats credit", "credit-once", "credit"),
    ("refuses a credit of 0", "zero-credit", "credit"),
    ("wants a session for a credit", "no-session", "rollback-once"),
    ("ignores an adjust", "adjust", "credit"),
    ("repeats adjust", "adjust-once", "adjust"),
    ("drops the sign", "negative-adjust", "adjust"),
    ("trusts any credit", "signature", "credit"),
    ("lets no signature through", "signature", "timestamp"),
    ("stores its answer to a forgery", "signature", "rotation"),
    ("ignores the time", "timestamp", "signature"),
    ("reads the first signature", "rotation", "signature"),
    ("reads the last signature", "rotation", "signature"),
    ("answers a credit with a float", "integer-balance", "debit"),
    ("answers with the balance before", "balance-after", "debit"),
    ("redirects a rollback", "no-redirect", "credit"),
    ("hangs on an adjust with no round", "in-time", "adjust-once"),
]


def test_every_rule_has_a_wallet_that_breaks_it():
    assert {rule for _, rule, _ in FAULTS} == set(RULES)


@pytest.mark.parametrize(("fault", "broken", "kept"), FAULTS)
def test_a_broken_wallet_is_named_by_its_rule_and_gets_its_balance_back(check, fault, broken, kept):
    wallet = StrictWallet(fault)
    run = check(wallet.handle, "--timeout", "0.5" if broken == "in-time" else "3")

    assert (run.passed, broken in run.rules("FAILED"), kept in run.rules("passed")) == (False, True, True), (
        run.text
    )
    assert (wallet.balance, "The balance is 1000, as it was found." in run.text) == (1000, True), run.text
    assert ("may still move money" in run.text) == (broken == "in-time")


def test_it_says_when_the_balance_is_not_put_back_and_leaves_alone_what_others_moved(check):
    def after(calls, change):
        wallet = StrictWallet()

        async def handle(request):
            if len(wallet.answers) == calls:
                change(wallet)
            return await wallet.handle(request)

        return wallet, check(handle)

    wallet, run = after(5, lambda wallet: setattr(wallet, "balance", wallet.balance + 50_000))
    assert (wallet.balance, run.passed) == (51_000, False)
    assert "something else is using this account" in run.text
    assert "The balance was 1000, and is LEFT AT 51000." in run.text

    wallet, run = after(6, lambda wallet: 1 / 0)
    assert (wallet.balance, run.rules("passed"), run.rules("not run")) == (997, ["balance"], RULES[2:])
    assert "The balance was 1000, and CANNOT BE READ now." in run.text

    def press_ctrl_c(wallet):
        wallet.answers["only once"] = None
        asyncio.current_task().cancel()

    wallet, run = after(5, press_ctrl_c)
    assert (wallet.balance, run.passed, "The check was interrupted." in run.text) == (1000, False, True)


@pytest.mark.parametrize(
    ("status", "body", "advice"),
    [
        (None, None, "The wallet cannot be reached."),
        (401, {"code": "SESSION_EXPIRED"}, "Give one with --session."),
        (200, {"balance": "10.00"}, "no quotes or point"),
        (308, b"", "the URL that the wallet redirects to"),
        (404, b"<h1>Not found</h1>", "with /balance added"),
        (500, f"\x1b[2J\x9b\u202e\npassed debit {SECRET} {'x' * 425} {SECRET}".encode(), "[secret] xxx"),
    ],
    ids=["down", "session", "text", "redirect", "path", "hostile"],
)
def test_a_first_call_that_fails_gets_advice_and_nothing_else_is_run(check, status, body, advice):
    def handle(request):
        assert request.url == "https://wallet.example/w/balance"
        if status is None:
            raise httpx.ConnectError("refused")
        return answer(status, body)

    run = check(handle)

    assert (run.passed, run.rules("passed"), run.rules("FAILED")[0]) == (False, [], "balance")
    assert advice in run.text
    assert run.text.replace("\n", "").isprintable()


def test_a_mistyped_argument_is_explained_before_any_call(check):
    check(lambda request: answer(500, b""))  # whatever follows goes to this, and to no network
    assert "It must be https." in Run("http://wallet.example").text
    assert "Write it as https://host/path" in Run("none").text
    assert "must be whsec_ and then" in Run("https://wallet.example", secret=SECRET[:-1]).text
    assert "must be whsec_ and then" in Run("https://wallet.example", secret=f"op_xx_{SECRET[6:]}").text
    assert "at least 0.1 seconds" in Run("https://wallet.example", "--timeout", "0").text


def test_the_reference_wallet_passes_over_http(tmp_path):
    wallet = reference.Wallet(tmp_path / "wallet", SECRET)
    wallet.open_account("tess", "EUR", 500)
    wallet.open_account("poor", "EUR", 19)
    with reference.Server(wallet, 0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        good, poor, unknown = (
            Run(server.url, "--timeout", "10", player=name) for name in ("tess", "poor", "nobody")
        )
        wrong = Run(server.url, secret="whsec_" + "d3Jvbmch" * 4)
        server.shutdown()

    assert (good.passed, good.rules("passed")) == (True, RULES), good.text
    assert (poor.passed, poor.rules("not run")) == (False, RULES[1:])
    assert "The player has 19, and the checks need 20" in poor.text
    assert "an account for --player" in unknown.text
    assert "Check that it has this secret" in wrong.text


def test_the_reference_wallet_keeps_its_books_across_restarts_and_closes_a_debit_once(tmp_path):
    def send(name, id, **fields):
        wallet = reference.Wallet(tmp_path / "wallet", SECRET)
        wallet.open_account("tess", "EUR", 500)
        body, now = (
            json.dumps({"id": id, "external_id": "tess", "currency": "EUR"} | fields),
            datetime.now(UTC),
        )
        headers = {"webhook-id": id, "webhook-timestamp": str(int(now.timestamp()))}
        headers["webhook-signature"] = Webhook(SECRET).sign(id, now, body)
        said = wallet.answer(name, headers, body.encode())[1]
        return said.get("balance", "refused")

    assert send("debit", "d", amount=100) == 400
    assert [send("credit", id, amount=200, debits=["d"]) for id in ("c", "c", "new")] == [600, 600, "refused"]
    assert send("rollback", "r", amount=100, debit="d") == "refused"
    assert [send("adjust", "a", amount=-700) for _ in range(2)] == [-100, -100]
