"""Checks that wallets, bets, tallies and the ledger agree with each other and with the rounds' results."""

import logging
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice

from django.db import connection
from django.db.models import Count, F, Min, Q, TextChoices

from common import counters
from common.outages import kind_of
from common.phrases import Phrase, Text, lines, term
from common.time_limits import time_limit
from common.times import Clock
from rounds.models import Round, Status
from settlement import phrases, settle, sql
from settlement.models import Bet, WalletCall
from tables import incidents, log_chain

logger = logging.getLogger(__name__)


def _with_columns(phrase: Phrase, *names: str) -> Callable[..., Text]:
    return lambda *row: phrase(**dict(zip(names, row, strict=True)))


def _broken_link(kind: str, pk: int) -> Text:
    return (phrases.AUDIT_BET_LINKS if kind == "Bet" else phrases.AUDIT_ROW_LINKS)(id=pk)


def _status(code: str, choices: type[TextChoices], context: str) -> str:
    """Return a status as a value. Books that are wrong may hold one that is none of the choices."""
    return term(str(choices(code).label), code, context) if code in choices.values else code


def _wrong_debit(key: str, amount: int, state: str, held: int, returned: int) -> Text:
    state = _status(state, WalletCall.State, "call state")
    return phrases.AUDIT_DEBIT(id=key, amount=amount, state=state, held=held, returned=returned)


#: Each statement returns the rows that are wrong, and its function puts one of them into words.
STATEMENTS: dict[str, tuple[str, Callable[..., Text]]] = {
    "wallets": ("audit_wallets", _with_columns(phrases.AUDIT_WALLET, "player", "balance", "total")),
    "statements": ("audit_statements", _with_columns(phrases.AUDIT_BALANCE, "row", "balance", "due")),
    "money in play": (
        "audit_in_play",
        _with_columns(phrases.AUDIT_IN_PLAY, "player", "in_play", "total", "held"),
    ),
    "bets' rows": ("audit_bet_rows", _with_columns(phrases.AUDIT_BET_ROWS, "bet", "change", "total")),
    "the feed of bets": ("audit_bet_changes", _with_columns(phrases.AUDIT_BET_FEED, "bet")),
    "links": ("audit_links", _broken_link),
    "debits": ("audit_debits", _wrong_debit),
    "credits": (
        "audit_credits",
        _with_columns(phrases.AUDIT_CREDITS, "player", "round", "finished", "credits", "named"),
    ),
    "wallet calls": (
        "audit_wallet_calls",
        _with_columns(phrases.AUDIT_CALLS, "player", "round", "added", "total"),
    ),
    "clearing accounts": ("audit_clearing", _with_columns(phrases.AUDIT_CLEARING, "player", "balance")),
    "revenue": ("audit_revenue", _with_columns(phrases.AUDIT_REVENUE, "currency", "reported", "total")),
}


def differences(progress: Callable[[str], None] = lambda check: None) -> Iterator[Text]:
    with time_limit(seconds=None):
        for check, (statement, describe) in STATEMENTS.items():
            progress(check)
            for row in sql.run(statement):
                yield describe(*row)
        progress("results")
        yield from _differences_from_results()
        progress("the staff log")
        yield from log_chain.differences()


def run_and_report(clock: Clock) -> None:
    """Run the audit, and open an incident if it finds a difference or cannot finish."""
    found: list[Text] = []
    try:
        log_chain.extend()
        logger.info("The staff log's head is %s", log_chain.head())
        for difference in islice(differences(), 10):
            found.append(difference)  # one by one, so that a later failure does not hide them
        counters.count("audits")
    except Exception as error:
        logger.exception("The audit could not finish.")
        if not connection.is_usable():
            connection.close()
        message = phrases.AUDIT_UNFINISHED(error=kind_of(error))
        incidents.report("AUDIT_UNFINISHED", message, about=None, now=clock())
    if found:
        message = lines([phrases.AUDIT_FAILED(), *found])
        incidents.report("AUDIT_FAILED", message, about=None, now=clock())


def _differences_from_results() -> Iterator[Text]:
    """Recalculate every bet from its round's outcome, and yield each difference.

    It uses Python, to be independent of the SQL that paid the bets. Identical bets are read as one row.
    """
    of_round = {name: F(f"round__{name}") for name in ("game", "terms_id", "outcome")}
    groups = (
        Bet.objects.values("round_id", "spot", "stake", "held", "status", "returned", **of_round)
        .annotate(round_status=F("round__status"), late=Q(placed_at__gte=F("round__cutoff")))
        .annotate(first=Min("pk"), count=Count("pk"))
        .order_by("round_id")
    )
    round_ = Round()
    rates: dict[str, Fraction] = {}
    for bets in groups.iterator():
        if round_.pk != bets["round_id"]:
            round_ = Round(pk=bets["round_id"], game=bets["game"], terms_id=bets["terms_id"])
            rates = settle.rates(round_, bets["outcome"])

        rate = None if bets["late"] else rates.get(bets["spot"])
        due: int | None
        if bets["round_status"] not in (Status.SETTLED, Status.CANCELLED):
            status, due = "open", None
        elif rate is None:
            status, due = "refunded", bets["held"]
        else:
            due = int(bets["stake"] * rate)
            status = "won" if due > bets["held"] else "lost" if due < bets["held"] else "push"

        if (bets["status"], bets["returned"]) != (status, due):
            first, others = bets["first"], bets["count"] - 1
            yield phrases.AUDIT_RESULT(
                bets=phrases.BET_AND_OTHERS(id=first, others=others) if others else phrases.BET(id=first),
                round=round_.pk,
                round_status=_status(bets["round_status"], Status, "round status"),
                status=_status(bets["status"], Bet.Status, "bet status"),
                returned=phrases.NO_AMOUNT() if bets["returned"] is None else bets["returned"],
                due_status=_status(status, Bet.Status, "bet status"),
                due=phrases.NO_AMOUNT() if due is None else due,
            )
