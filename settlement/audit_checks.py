"""Checks that wallets, bets, tallies and the ledger agree with each other and with the rounds' results.

Each function reads one part of the books, and yields its differences. `audit_steps` chooses the parts.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction

from django.db.models import Count, F, Min, Q, TextChoices

from common.phrases import Phrase, Text, term
from rounds.models import Round, Status
from settlement import phrases, settle, sql
from settlement.models import Bet, WalletCall


def _with_columns(phrase: Phrase, *names: str) -> Callable[..., Text]:
    return lambda *row: phrase(**dict(zip(names, row, strict=True)))


def _broken_link(kind: str, pk: int) -> Text:
    others = {"Bet": phrases.AUDIT_BET_LINKS, "Wallet call": phrases.AUDIT_CALL_LINKS}
    return others.get(kind, phrases.AUDIT_ROW_LINKS)(id=pk)


def _status(code: str, choices: type[TextChoices], context: str) -> str:
    """Return a status as a value. Books that are wrong may hold one that is none of the choices."""
    return term(str(choices(code).label), code, context) if code in choices.values else code


def _wrong_debit(key: str, amount: int, state: str, held: int, returned: int) -> Text:
    state = _status(state, WalletCall.State, "call state")
    return phrases.AUDIT_DEBIT(id=key, amount=amount, state=state, held=held, returned=returned)


def _wrong_revenue(round_id: int, currency: str, reported: int, total: int) -> Text:
    difference = phrases.AUDIT_REVENUE(currency=currency, reported=reported, total=total)
    return phrases.AUDIT_IN_ROUND(round=round_id, difference=difference)


_wrong_calls = _with_columns(phrases.AUDIT_CALLS, "player", "round", "added", "total")

#: Each statement returns the rows that are wrong, and its function puts one of them into words.
STATEMENTS: dict[str, tuple[str, Callable[..., Text]]] = {
    "statements": ("audit_statements", _with_columns(phrases.AUDIT_BALANCE, "row", "balance", "due")),
    "rows' links": ("audit_row_links", _broken_link),
    "debits": ("audit_debits", _wrong_debit),
    "adjustments' calls": ("audit_adjustment_calls", _wrong_calls),
    "bets' rows": ("audit_bet_rows", _with_columns(phrases.AUDIT_BET_ROWS, "bet", "change", "total")),
    "stakes": ("audit_stakes", _with_columns(phrases.AUDIT_STAKES, "player", "round", "total", "held")),
    "the feed of bets": ("audit_bet_changes", _with_columns(phrases.AUDIT_BET_FEED, "bet")),
    "links": ("audit_links", _broken_link),
    "credits": (
        "audit_credits",
        _with_columns(phrases.AUDIT_CREDITS, "player", "round", "finished", "credits", "named"),
    ),
    "wallet calls": ("audit_wallet_calls", _wrong_calls),
    "revenue": ("audit_revenue", _wrong_revenue),
    "wallets": ("audit_wallets", _with_columns(phrases.AUDIT_WALLET, "player", "balance", "total")),
    "money in play": (
        "audit_in_play",
        _with_columns(phrases.AUDIT_IN_PLAY, "player", "in_play", "total", "held"),
    ),
    "clearing accounts": ("audit_clearing", _with_columns(phrases.AUDIT_CLEARING, "player", "balance")),
}


def of_rows(ranges: Mapping[str, int], *, debits: Sequence[int]) -> Iterator[Text]:
    """Check ranges of ledger rows and wallet calls, and some older debits, for all that needs no round."""
    checks = ("statements", "rows' links", "debits", "adjustments' calls")
    return _run(checks, **ranges, debits=sql.Rows([debits or [0]]))


def of_rounds(rounds: Sequence[int], *, first_bet: int, last_bet: int) -> Iterator[Text]:
    """Check some rounds whole, however old their rows are. Their bets' ids are within the two given."""
    checks = ("bets' rows", "stakes", "the feed of bets", "links", "credits", "wallet calls", "revenue")
    yield from _run(checks, rounds=sql.Rows([rounds]), first_bet=first_bet, last_bet=last_bet)
    yield from _differences_from_results(rounds)


def of_wallets(first_player: int, last_player: int) -> Iterator[Text]:
    checks = ("wallets", "money in play", "clearing accounts")
    return _run(checks, first_player=first_player, last_player=last_player)


def _run(checks: Sequence[str], /, **params: object) -> Iterator[Text]:
    for check in checks:
        statement, describe = STATEMENTS[check]
        for row in sql.run(statement, **params):
            yield describe(*row)


def _differences_from_results(rounds: Sequence[int]) -> Iterator[Text]:
    """Recalculate every bet from its round's outcome, and yield each difference.

    It uses Python, to be independent of the SQL that paid the bets. Identical bets are read as one row.
    """
    of_round = {name: F(f"round__{name}") for name in ("game", "terms_id", "outcome")}
    groups = (
        Bet.objects.filter(round__in=rounds)
        .values("round_id", "spot", "stake", "held", "status", "returned", **of_round)
        .annotate(round_status=F("round__status"), late=Q(placed_at__gte=F("round__cutoff")))
        .annotate(first=Min("pk"), count=Count("pk"))
        .order_by("round_id")
    )
    round_ = Round()
    rates: dict[str, Fraction] = {}
    for bets in groups:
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
