"""Builds vision messages: `message(seat(hand("AH KD", bet=25), paid=37.5), dealer="KS 7D")`.

Chips are given as a denomination, a list of them (one stack each), or UNREAD for a stack without values.
"""

import json
from uuid import uuid4

from rounds.games.blackjack import BlackjackRules
from rounds.vision.message import decode
from rounds.vision.outcome import work_out

UNREAD = object()


def card(label, *, start=None, **fields):
    tracking = {} if start is None else {"tracking": {"start": start}}
    return {"label": label, **tracking, **fields}


def chips(*denominations, currency="EUR", **fields):
    """One stack."""
    values = [{"currency": currency, "denomination": each} for each in denominations]
    return {"lt": [10, 10], "rb": [50, 50], "chips": values or None, **fields}


def chip_stacks(given):
    if given is None:
        return []
    if isinstance(given, list):
        return [stack for each in given for stack in chip_stacks(each)]
    if isinstance(given, dict):
        return [given]
    return [chips() if given is UNREAD else chips(given)]


def hand(cards, *, bet=None, back=None, doubled=False, **fields):
    return {
        "cards": [card(label) for label in cards.split()] if isinstance(cards, str) else cards,
        "is_doubled": doubled,
        "main_bet_stacks": chip_stacks(bet),
        "back_bet_stacks": chip_stacks(back),
        **fields,
    }


def seat(*hands, paid=None, side_bets=None, **fields):
    return {
        "stacks": list(hands),
        "payout_stacks": chip_stacks(paid),
        "side_bets": {name: chip_stacks(bet) for name, bet in (side_bets or {}).items()},
        **fields,
    }


def message(*seats, dealer="KS 7D", **fields):
    return {
        "id": str(uuid4()),
        "phase": "ROUND_OVER",
        "players": list(seats),
        "dealer": {"stack": hand(dealer) if dealer else None},
        **fields,
    }


def encode(document):
    return json.dumps(document).encode()


def outcome_of(document, *, fixes=None, **rules):
    return work_out(decode(encode(document)), table="BJ1", rules=BlackjackRules(**rules), fixes=fixes)
