"""The faults of real studios. Each function turns a correct round into the steps of a faulty one."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import StrEnum, auto
from itertools import product
from random import Random
from typing import Any

from cutcard.simulator.dealer import Round
from cutcard.simulator.steps import Delivery, Step
from rounds.games.base import Deal, Dealt
from rounds.games.cards import DECK

# Seconds, at a pace of 1.
CORRECTION_DELAY = 5.0
BREAK = 10.0


class Fault(StrEnum):
    MISREAD = auto()
    INCONSISTENT = auto()
    WRONG_WINNER = auto()
    CANCEL_BEFORE_RESULT = auto()
    CANCEL_AFTER_RESULT = auto()
    INCOMPLETE = auto()
    DUPLICATE = auto()
    GAP_RESEND = auto()
    GAP_SNAPSHOT = auto()
    UNKNOWN = auto()
    INVALID = auto()
    REOPEN = auto()
    PAUSE = auto()


def misread(round_: Round, rng: Random) -> list[Step]:
    """Send a wrong card, and then the right one at the same position.

    If the game forbids that, send a wrong result and a correction.
    """
    dealt = list(round_.deal.cards)
    at = rng.randrange(len(dealt))
    dealt.insert(at, Dealt(dealt[at].pos, rng.choice([card for card in DECK if card != dealt[at].card])))
    if round_.game.judge(round_.deal.result, complete=True, rules=round_.rules, dealt=dealt).problem:
        return wrong_winner(round_, rng)
    return replace(round_, deal=Deal(dealt, round_.deal.result)).steps()


def inconsistent(round_: Round, rng: Random) -> list[Step]:
    """Send the right cards with the wrong winner, and then a correction."""
    declared = _with_other_winner(round_, rng).declared() | {"cards": round_.declared()["cards"]}
    return [*round_.steps()[:-1], round_.result(declared), _correction(round_, "Wrong winner entered")]


def wrong_winner(round_: Round, rng: Random) -> list[Step]:
    """Send a misread round whose result passes every check and is paid, and then a correction."""
    return [*_with_other_winner(round_, rng).steps(), _correction(round_, "A card was misread")]


def cancel_before_result(round_: Round, rng: Random) -> list[Step]:
    cards = round_.cards()
    cancel = round_.step(CORRECTION_DELAY, "round.cancel", reason="misdeal", note="A card left the table")
    return [round_.open(), round_.close(), *cards[: rng.randrange(len(cards))], cancel]


def cancel_after_result(round_: Round, rng: Random) -> list[Step]:
    return [*round_.steps(), round_.step(CORRECTION_DELAY, "round.cancel", reason="dealer_error")]


def incomplete(round_: Round, rng: Random) -> list[Step]:
    """Send the cards up to a random point and then a result without cards, as when the card reader stops."""
    cards = round_.cards()
    summary = {field: value for field, value in round_.declared().items() if field != "cards"}
    read = cards[: rng.randint(0, len(cards))]
    return [round_.open(), round_.close(), *read, round_.result(summary, complete=False)]


def duplicate(round_: Round, rng: Random) -> list[Step]:
    return [replace(step, delivery=Delivery.TWICE) for step in round_.steps()]


def gap_resend(round_: Round, rng: Random) -> list[Step]:
    steps = round_.steps()
    at = rng.randrange(1, len(steps) - 1)
    steps[at] = replace(steps[at], delivery=Delivery.WHEN_ASKED)
    return steps


def gap_snapshot(round_: Round, rng: Random) -> list[Step]:
    """Lose every event of the round after betting opens, as when the connection drops."""
    opening, *rest = round_.steps()
    return [opening, *(replace(step, delivery=Delivery.NEVER) for step in rest), round_.info]


def unknown(round_: Round, rng: Random) -> list[Step]:
    """Send an unknown event type and unknown fields, as a later version of the protocol would."""
    steps = [
        replace(step, data={**step.data, "camera": 2}, envelope={**step.envelope, "studioFloor": "east"})
        for step in round_.steps()
    ]
    return [*steps, round_.table_step(0, "table.lighting", scene="evening")]


def invalid(round_: Round, rng: Random) -> list[Step]:
    steps = round_.steps()
    steps.insert(2, round_.step(0, "card", pos=round_.deal.cards[0].pos, card="??"))
    return steps


def reopen(round_: Round, rng: Random) -> list[Step]:
    """Restart the countdown halfway through."""
    opening, close, *rest = round_.steps()
    return [opening, replace(opening, wait=close.wait / 2), close, *rest]


def pause(round_: Round, rng: Random) -> list[Step]:
    return [
        *round_.steps(),
        round_.table_step(1, "table.status", status="paused", reason="Cleaning the card reader"),
        round_.table_step(BREAK, "table.status", status="open"),
    ]


STEPS_BY_FAULT: dict[Fault, Callable[[Round, Random], list[Step]]] = {
    Fault.MISREAD: misread,
    Fault.INCONSISTENT: inconsistent,
    Fault.WRONG_WINNER: wrong_winner,
    Fault.CANCEL_BEFORE_RESULT: cancel_before_result,
    Fault.CANCEL_AFTER_RESULT: cancel_after_result,
    Fault.INCOMPLETE: incomplete,
    Fault.DUPLICATE: duplicate,
    Fault.GAP_RESEND: gap_resend,
    Fault.GAP_SNAPSHOT: gap_snapshot,
    Fault.UNKNOWN: unknown,
    Fault.INVALID: invalid,
    Fault.REOPEN: reopen,
    Fault.PAUSE: pause,
}


def _correction(round_: Round, reason: str) -> Step:
    data = {"rev": 2, "complete": True, "result": round_.declared(), "reason": reason}
    return round_.step(CORRECTION_DELAY, "round.correct", **data)


def _with_other_winner(round_: Round, rng: Random) -> Round:
    """Return the round as it might have been misread: a deal that the shoe allows, with another winner."""
    truth = _winning_spots(round_, round_.deal)
    deal = next(
        deal
        for deal in _similar_deals(round_, rng)
        if _winning_spots(round_, deal) != truth and not round_.overdraws(deal)
    )
    return replace(round_, deal=deal)


def _similar_deals(round_: Round, rng: Random) -> Iterator[Deal[Any]]:
    """Yield legal deals that differ in one card, and then random deals.

    In some rounds, no change of a single card changes the winner.
    """
    game, cards = round_.game, dict(round_.deal.cards)
    # A card that is always face up decides the order of the deal, which has to stay as it was.
    swaps = list(product([pos for pos in cards if pos not in game.always_face_up], DECK))
    rng.shuffle(swaps)
    for pos, card in swaps:
        swapped = cards | {pos: card}
        if result := game.result_of(swapped, round_.rules):
            yield Deal([Dealt(*each) for each in swapped.items()], result)
    while True:
        yield from game.deal_shoe(rng, round_.rules)


def _winning_spots(round_: Round, deal: Deal[Any]) -> set[str]:
    game, rules = round_.game, round_.rules
    return {
        spot
        for spot, returned in game.returns(deal.result, rules).items()
        if game.spots[spot].main and returned is not None and returned > game.hold_multiple(spot, rules)
    }
