"""Settles a round. This is the only operation that moves a round's money.

It posts the difference between what the bets should have returned and what they have returned. The rules give
one fraction for each spot, and SQL applies it to every bet.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from django.db.models import QuerySet

from common.prepared import compiled
from rounds import betting_window, revisions
from rounds.locked_stream import LockedStream
from rounds.models import Revision, Round
from settlement import public_bets, sql
from settlement.models import Bet, Currency, Player
from settlement.wallets import calls

STEPS = ("tally", "move_wallets", "post_collections", "post_movements", "record_changes", "finish_bets")
#: Where operators hold the money, what the wallets gained or lost is passed on as calls.
SEAMLESS_STEPS = (*STEPS[:-1], "write_calls", "post_calls", "clear_wallets", STEPS[-1])
#: Below this, planning a statement takes longer than running it. From here on, it gets a plan of its own.
MANY_BETS = 100


def has_bets(round_: Round) -> bool:
    """Tell whether the round has bets. Until the round is locked, another bet may still commit."""
    return round_.open_position is not None and bool(_first_bets(round_.pk))


@compiled
def _first_bets(round_id: int) -> QuerySet[Bet, tuple[int]]:
    # Sorted in the index's order, so that the planner uses the index and does not scan the table.
    return Bet.objects.filter(round=round_id).order_by("player_id").values_list("player_id")[:MANY_BETS]


def lock_wallets(rounds: Collection[Round]) -> None:
    """Lock the wallets of all players with bets on these rounds.

    They are locked together and in id order, so that settlements which share players cannot deadlock.
    """
    sql.run("lock_wallets", rounds=sql.Rows((round_.pk,) for round_ in rounds))


def settle(locked: LockedStream, round_: Round, revision: Revision, *, clawback: bool = True) -> None:
    """Make a revision the effective outcome of a locked round. Doing so twice posts nothing."""
    paying = len(_first_bets(round_.pk)) if round_.open_position is not None else 0
    if paying:
        run = sql.run_prepared if paying < MANY_BETS else sql.run
        run("lock_wallets", rounds=sql.Rows([(round_.pk,)]))
        params = _params(round_, revision, clawback)
        if round_.is_finished:
            run("note_corrections", **params, now=locked.now)
        for step in SEAMLESS_STEPS if run("has_seamless_bets", round=round_.pk) else STEPS:
            run(step, **params, now=locked.now, is_correction=round_.is_finished, new_id=calls.new_id())
    revisions.make_effective(locked, round_, revision)
    if paying:
        locked.messages.then_push(lambda: public_bets.settled_messages(round_.pk))


def rates(round_: Round, outcome: object) -> dict[str, Fraction]:
    """Return each spot's total return per unit staked. A spot that is left out is refunded."""
    if outcome is None:
        return {}
    returns = round_.rulebook.returns(round_.read(outcome), betting_window.terms_of(round_).rules)
    return {spot: rate for spot, rate in returns.items() if rate is not None}


class Total(NamedTuple):
    """A preview's totals for one currency, in its minor units."""

    currency: Currency
    players: int
    #: The sum of every bet's absolute change. For an open bet, the change is its difference from a refund.
    moved: int
    #: What wallets would gain, net, goodwill included.
    to_wallets: int
    goodwill: int
    overdrawn_wallets: int
    #: The total taken from the wallets that have a net loss.
    taken_back: int
    #: Wallets with a net loss that an operator holds. Cutcard cannot tell if these would be overdrawn.
    unseen_wallets: int = 0


class PlayerChange(NamedTuple):
    player: Player
    amount: int
    goodwill: int
    #: It means nothing if the operator holds the money.
    balance_after: int


@dataclass(frozen=True)
class Preview:
    totals: list[Total]

    @property
    def moved(self) -> Fraction:
        """Return the money moved in all currencies, in base units."""
        return sum((total.moved / total.currency.scale for total in self.totals), Fraction(0))

    @property
    def moved_hundredths(self) -> int:
        return math.ceil(self.moved * 100)

    @property
    def overdrawn_wallets(self) -> int:
        return sum(total.overdrawn_wallets for total in self.totals)

    @property
    def unseen_wallets(self) -> int:
        return sum(total.unseen_wallets for total in self.totals)


def preview(round_: Round, revision: Revision, *, clawback: bool = True) -> Preview:
    """Return what `settle` would move, calculated by the same SQL."""
    rows = sql.run("preview_totals", **_params(round_, revision, clawback))
    currencies = Currency.objects.in_bulk()
    return Preview([Total(currencies[code], *map(int, figures)) for code, *figures in rows])


def preview_players(
    round_: Round, revision: Revision, *, clawback: bool = True, limit: int
) -> list[PlayerChange]:
    """Return each player's change: first the wallets that would go negative, then the largest changes."""
    rows = sql.run("preview_players", **_params(round_, revision, clawback), limit=limit)
    players = Player.objects.select_related("currency", "operator").in_bulk([row[0] for row in rows])
    return [PlayerChange(players[player_id], *figures) for player_id, *figures in rows]


def _params(round_: Round, revision: Revision, clawback: bool) -> dict[str, object]:
    assert revision.cancels or revision.outcome, "a revision that cannot be true settles nothing"
    priced = {spot: rate.as_integer_ratio() for spot, rate in rates(round_, revision.outcome).items()}
    spots = [(spot, *priced.get(spot, (None, None))) for spot in betting_window.terms_of(round_).spots]
    return {
        "round": round_.pk,
        "cutoff": round_.cutoff,
        "pays": sql.Rows([each for each in spots if each[1] != 0] or spots),
        "unpriced": "cancelled" if revision.cancels else "incomplete",
        "clawback": clawback,
        "with_goodwill": bool(round_.decided) or not clawback,
    }
