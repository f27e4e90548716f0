"""Runs the checks, puts the balance back after each, and says what came of it."""

import asyncio
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from settlement.wallets import calls
from settlement.wallets.checker import rules
from settlement.wallets.checker.made_up import Player
from settlement.wallets.checker.probe import Broken, Probe
from settlement.wallets.client import Answer, Endpoint

Verdict = Literal["passed", "FAILED", "not run"]
Rule = rules.Check | rules.Review


class Result(NamedTuple):
    name: str
    sentence: str
    verdict: Verdict
    #: How the rule was broken. It may quote the wallet.
    evidence: str


@dataclass
class Report:
    verdicts: dict[Rule, tuple[Verdict, str]] = field(default_factory=dict)
    #: Why some checks were not run.
    stopped: str = ""
    #: The balance at the start and at the end, where the wallet gave it.
    found: int | None = None
    left: int | None = None
    #: The ids of the calls that move money and were never answered.
    unanswered: list[str] = field(default_factory=list)

    @property
    def results(self) -> list[Result]:
        every: list[Rule] = [rules.balance, *rules.CHECKS, *rules.REVIEWS]
        return [
            Result(
                rule.__name__.replace("_", "-"), rule.__doc__ or "", *self.verdicts.get(rule, ("not run", ""))
            )
            for rule in every
        ]

    @property
    def passed(self) -> bool:
        return self.left == self.found and all(result.verdict == "passed" for result in self.results)


async def check(endpoint: Endpoint, player: Player) -> Report:
    probe, report = Probe(endpoint, player), Report()
    try:
        report.stopped = await _run_checks(probe, report)
    except asyncio.CancelledError:  # Ctrl-C
        report.stopped = "The check was interrupted."
        await _put_back(probe, report)
    finally:
        await probe.close()

    for review in rules.REVIEWS:
        try:
            review(probe)
        except Broken as broken:
            report.verdicts[review] = "FAILED", str(broken)
        else:
            if not report.stopped:
                report.verdicts[review] = "passed", ""
    report.unanswered = _unanswered(probe)
    return report


async def _run_checks(probe: Probe, report: Report) -> str:
    """Run all that can be run. Return why the rest cannot, or nothing."""
    try:
        report.found = await probe.read_balance()
    except Broken as broken:
        report.verdicts[rules.balance] = "FAILED", str(broken)
        return _advice(probe.heard[-1][1])
    probe.trust_balance()

    for rule in [rules.balance, *rules.CHECKS]:
        if rule is not rules.balance and probe.balance < rules.LEAST_BALANCE:
            return (
                f"The player has {probe.balance}, and the checks need {rules.LEAST_BALANCE} or more, "
                "in minor units. Add money to the account."
            )
        try:
            await rule(probe)
            report.verdicts[rule] = "passed", ""
        except Broken as broken:
            report.verdicts[rule] = "FAILED", str(broken)
        if trouble := await _put_back(probe, report):
            return trouble
    return ""


async def _put_back(probe: Probe, report: Report) -> str:
    """Restore the balance that was found, and note what it is now. Return why to stop, or nothing."""
    report.left = None
    if report.found is None:
        return ""
    try:
        is_explained = await probe.put_back(report.found)
    except Broken as broken:
        return f"The wallet has stopped giving the balance. {broken}"
    report.left = probe.balance
    if is_explained:
        return ""
    return (
        "The balance moved by more than the amounts that were sent. Either something else is using this "
        "account, or the wallet does not read amounts as minor units."
    )


def _unanswered(probe: Probe) -> list[str]:
    """Return the calls that the wallet may yet apply. A debit whose rollback is done is not one of them."""
    silent = {call.id for call, answer in probe.heard if answer.timed_out and hasattr(call, "amount")}
    for call, answer in probe.heard:
        if answer.balance is not None:
            silent -= {call.id, call.debit} if isinstance(call, calls.Rollback) else {call.id}
    return sorted(silent)


def _advice(first: Answer) -> str:
    """Return the likely cause when the very first call fails."""
    if first.code == "SESSION_EXPIRED":
        return "The wallet wants a live session for this player. Give one with --session."
    if first.code:
        return "The wallet refuses this player. Check that it has an account for --player in --currency."
    match first.status:
        case None if first.timed_out:
            return "The wallet is silent. Check that it is running, and that no firewall is in the way."
        case None:
            return (
                "The wallet cannot be reached. Check that it is running, and its host, port and certificate."
            )
        case 200:
            return 'The answer must be like {"balance": 1050}, with no quotes or point in the number.'
        case 400 | 401 | 403:
            return (
                "The wallet probably rejects the signature. Check that it has this secret, and both clocks."
            )
        case 404 | 405:
            return "Check that the URL is right with /balance added, and that the wallet knows this player."
        case status if 300 <= status < 400:
            return "Give the URL that the wallet redirects to. It must take /balance with no slash after it."
    return "Look in the wallet's own log. An unknown player or a wrong secret may be the cause."
