"""Divides the books beyond a position into steps, each of which is small whatever the size of the books.

New rows are checked first, and with them every older round that one of them names. New rounds come next. A
round is always checked whole, so a correction proves an old round again. The staff log and the wallets come
last, and every audit checks all of them.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from common.phrases import Text
from rounds.models import Revision, Round
from settlement import audit_checks, cursors, sql
from settlement.models import Bet, BetChange, Correction, Entry, Tally, Wallet, WalletCall
from tables import log_chain

ROWS_PER_STEP = 100_000
ROUNDS_PER_STEP = 500
#: Rounds share a step while their bets' ids are no further apart than this.
BETS_PER_STEP = 50_000
WALLETS_PER_STEP = 50_000

#: Whatever moves money or changes an outcome adds a row to one of these.
TABLES = {
    model.__name__.lower(): model
    for model in (Entry, Bet, BetChange, Tally, WalletCall, Revision, Correction)
}
#: Below and above any id.
START, END = -(2**62), 2**63 - 1


class Position(msgspec.Struct, frozen=True):
    """How far an audit has got. The default is the start of the books."""

    #: The last id that was checked in each of `TABLES`, of the rounds, and of this audit's wallets.
    rows: dict[str, int] = {}
    round: int = START
    wallet: int = START
    #: These were unfinished, so they may have changed since without adding a row.
    open_rounds: list[int] = []
    open_debits: list[int] = []


class Step(NamedTuple):
    subject: str
    #: The checks run as this is read.
    differences: Iterator[Text]
    #: Where an audit may start from, if neither this step nor an earlier one has a difference.
    position: Position
    is_last: bool = False


def last_ids() -> Position:
    """Return the position at the end of the books."""
    [(*rows, round_id)] = sql.run("audit_last_ids")
    ids = {name: START if pk is None else pk for name, pk in zip(TABLES, rows, strict=True)}
    return Position(ids, START if round_id is None else round_id)


def earlier_ids_have_committed() -> bool:
    """Wait briefly until no row can still appear below an id that has been seen. Tell whether that is so."""
    return all(cursors.writers_have_finished(model._meta.db_table) for model in (*TABLES.values(), Round))


def between(start: Position, end: Position) -> Iterator[Step]:
    position = start
    for phase in (_new_rows, _new_rounds, _staff_log, _wallets):
        for step in phase(position, end):
            position = step.position
            yield step


def _new_rows(position: Position, end: Position) -> Iterator[Step]:
    # Read before any check, so that whatever finishes during the checks is on the list.
    unfinished = sql.run("audit_unfinished")
    open_rounds, open_debits = (
        sorted(pk for kind, pk in unfinished if kind == k) for k in ("round", "debit")
    )
    rounds, debits = position.open_rounds, position.open_debits
    while True:
        after = {name: position.rows.get(name, START) for name in TABLES}
        [next_ids] = sql.run("audit_next_ids", **after)  # ids have gaps, and a restore leaves a huge one
        up_to = {
            name: after[name] if pk is None else max(after[name], min(end.rows[name], pk + ROWS_PER_STEP - 1))
            for name, pk in zip(TABLES, next_ids, strict=True)
        }
        ranges = after | {f"last_{name}": pk for name, pk in up_to.items()}
        named = [pk for (pk,) in sql.run("audit_changed_rounds", **ranges, round=position.round)]
        differences = chain(
            audit_checks.of_rows(ranges, debits=debits),
            chain.from_iterable(found for _, found in _in_batches({*named, *rounds})),
        )
        position = replace(position, rows=up_to, open_rounds=open_rounds, open_debits=open_debits)
        yield Step("the ledger", differences, position)
        if all(up_to[name] >= end.rows[name] for name in TABLES) or up_to == after:
            return
        rounds, debits = [], []


def _new_rounds(position: Position, end: Position) -> Iterator[Step]:
    ids = Round.objects.filter(pk__lte=end.round).order_by("pk").values_list("pk", flat=True)
    while position.round < end.round and (
        rounds := list(ids.filter(pk__gt=position.round)[:ROUNDS_PER_STEP])
    ):
        for last, differences in _in_batches(rounds):
            position = replace(position, round=last)
            yield Step("rounds", differences, position)


def _staff_log(position: Position, end: Position) -> Iterator[Step]:
    yield Step("the staff log", log_chain.differences(), position)


def _wallets(position: Position, end: Position) -> Iterator[Step]:
    """Check every wallet, because a balance can be changed without leaving a row."""
    ids = Wallet.objects.order_by("pk").values_list("pk", flat=True)
    while True:
        first = position.wallet + 1
        last = next(iter(ids.filter(pk__gte=first)[WALLETS_PER_STEP - 1 : WALLETS_PER_STEP]), END)
        position = replace(position, wallet=START if last == END else last)
        yield Step("wallets", audit_checks.of_wallets(first, last), position, is_last=last == END)
        if last == END:
            return


def _in_batches(rounds: Iterable[int]) -> Iterator[tuple[int, Iterator[Text]]]:
    """Check rounds in order, several at a time. Yield each batch's last round, and its differences."""
    waiting = sorted(rounds)
    for at in range(0, len(waiting), ROUNDS_PER_STEP):
        some = waiting[at : at + ROUNDS_PER_STEP]
        spans = {pk: span for pk, *span in sql.run("audit_bet_spans", rounds=sql.Rows([some]))}
        batch: list[int] = []
        bets: list[int] = []
        for pk in some:
            wider = [*bets, *spans.get(pk, [])]
            if bets and pk in spans and max(wider) - min(wider) > BETS_PER_STEP:
                yield batch[-1], _check(batch, bets)
                batch, wider = [], spans[pk]
            batch.append(pk)
            bets = [min(wider), max(wider)] if wider else []
        yield batch[-1], _check(batch, bets)


def _check(rounds: list[int], bets: list[int]) -> Iterator[Text]:
    first_bet, last_bet = bets or (0, 0)
    return audit_checks.of_rounds(rounds, first_bet=first_bet, last_bet=last_bet)
