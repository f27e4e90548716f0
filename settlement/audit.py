"""Checks that wallets, bets, tallies and the ledger agree with each other and with the rounds' results."""

import logging
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice

from django.db import connection
from django.db.models import Count, F, Min, Q

from common import counters
from common.outages import kind_of
from common.time_limits import time_limit
from common.times import Clock
from rounds.models import Round, Status
from settlement import settle, sql
from settlement.models import Bet
from tables import incidents

logger = logging.getLogger(__name__)

#: Each statement returns the rows that are wrong.
STATEMENTS = {
    "wallets": ("audit_wallets", "Player {}: the wallet has {}, and its rows add up to {}."),
    "statements": ("audit_statements", "Ledger row {}: the balance after it is {}, and should be {}."),
    "money in play": ("audit_in_play", "Player {}: {} is in play, the rows say {}, and open bets hold {}."),
    "bets' rows": ("audit_bet_rows", "Bet {}: it has changed the wallet by {}, and its rows say {}."),
    "the feed of bets": (
        "audit_bet_changes",
        "Bet {}: its operator's feed does not end with it as it is now.",
    ),
    "links": ("audit_links", "{} {} does not match the player, slip, bet or round that it names."),
    "debits": (
        "audit_debits",
        "Debit {} of {} is {}. Its slip holds {}, and its rollback gives back {}.",
    ),
    "credits": (
        "audit_credits",
        "Player {}, round {}: {} bets are finished, and {} credits name {} bets.",
    ),
    "wallet calls": (
        "audit_wallet_calls",
        "Player {}, round {}: calls add {} to the operator's wallet, and the ledger says {}.",
    ),
    "clearing accounts": ("audit_clearing", "Player {}: the operator holds their money, yet {} is here."),
    "revenue": ("audit_revenue", "{}: reports give the house {}, and the ledger {}."),
}


def differences(progress: Callable[[str], None] = lambda check: None) -> Iterator[str]:
    with time_limit(seconds=None):
        for check, (statement, sentence) in STATEMENTS.items():
            progress(check)
            for row in sql.run(statement):
                yield sentence.format(*row)
        progress("results")
        yield from _differences_from_results()


def run_and_report(clock: Clock) -> None:
    """Run the audit, and open an incident if it finds a difference or cannot finish."""
    found: list[str] = []
    try:
        for difference in islice(differences(), 10):
            found.append(difference)  # one by one, so that a later failure does not hide them
        counters.count("audits")
    except Exception as error:
        logger.exception("The audit could not finish.")
        if not connection.is_usable():
            connection.close()
        message = f"The audit stopped with {kind_of(error)}, so the books are unchecked. Run `cutcard audit`."
        incidents.report("AUDIT_UNFINISHED", message, about=None, now=clock())
    if found:
        message = "\n".join(["The books do not add up. `cutcard audit` names every difference.", *found])
        incidents.report("AUDIT_FAILED", message, about=None, now=clock())


def _differences_from_results() -> Iterator[str]:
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
            others = f" (and {bets['count'] - 1} like it)" if bets["count"] > 1 else ""
            yield (
                f"Bet {bets['first']}{others} on {bets['round_status']} round {round_.pk}: it is "
                f"{bets['status']} and returned {bets['returned']}, "
                f"and should be {status} and have returned {due}."
            )
