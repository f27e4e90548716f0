"""Builds vision messages: `message(seat(hand("AH KD", bet=25), paid=37.5), dealer="KS 7D")`.

Chips are given as a denomination, a list of them (one stack each), or UNREAD for a stack without values.
"""

import json
import re
from uuid import uuid4

from cutcard import pipeline
from rounds import binding
from rounds.blackjack.decoding import decode
from rounds.blackjack.outcome import calculate_outcome
from rounds.games.blackjack import BlackjackRules
from rounds.models import BlackjackRound
from settlement.models import Dispute
from tables.models import Source
from tables.sources import add_source
from tables.staff_log import Act
from tests.support.api import client_with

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


#: The field mapping that reads `in_other_names`.
OTHER_NAMES = {
    "fields": {
        "round.id": "meta.uuid",
        "round.phase": "state",
        "round.players": "seats",
        "player.payout_stacks": "gewinn",
        "card.label": "face",
        "chip.denomination": "value",
    },
    "cards": {"Herz": "H", "Karo": "D", "Pik": "S", "Kreuz": "C", "Dame": "Q"},
    "side_bets": {"PP": "perfect_pairs"},
    "words": {"FINISHED": "ROUND_OVER"},
}


def in_other_names(document):
    """Return a message as a camera with other names would send it."""
    text = json.dumps(document)
    for ours, theirs in OTHER_NAMES["fields"].items():
        text = text.replace(f'"{ours.partition(".")[2]}":', f'"{theirs}":')
    text = text.replace("perfect_pairs", "PP").replace("ROUND_OVER", "FINISHED")
    names = {ours: theirs for theirs, ours in OTHER_NAMES["cards"].items()}
    sent = json.loads(
        re.sub(r'"(10|\w)([SHDC])"', lambda m: f'"{names[m[2]]}-{names.get(m[1], m[1])}"', text)
    )
    return {"meta": {"uuid": sent.pop("meta.uuid"), "firmware": "3.1"}, **sent}


def encode(document):
    return json.dumps(document).encode()


def outcome_of(document, *, fixes=None, **rules):
    return calculate_outcome(
        decode(encode(document)), table="BJ1", rules=BlackjackRules(**rules), fixes=fixes
    )


def overpaid(**fields):
    """Seat 1 wins 25 euros, and is paid 50."""
    return message(seat(hand("KH QD", bet=25), paid=50), **fields)


def clean(**fields):
    return message(seat(hand("KH QD", bet=25), paid=25), **fields)


class Camera:
    """One blackjack table of a new source, which posts over HTTP. Rounds are worked off at once."""

    def __init__(self, clock, *, table="BJ1", trust="manual"):
        self.clock, self.name = clock, table
        self.source = Source(name=f"Casino {Source.objects.count() + 1}", trust=trust)
        self.http = client_with(add_source(self.source, act=self.act()))

    def act(self, by=None, reason="Saw the footage."):
        return Act(by=by, now=self.clock(), reason=reason)

    def post(self, document, table=None):
        body = document if isinstance(document, bytes) else encode(document)
        response = self.http.post(f"/ingest/v1/blackjack/{table or self.name}", body, "application/json")
        assert response.status_code == 200, response.content
        self.work()
        return response.json()

    def play(self, document, **rules):
        """Post a round, at a table that is bound by then, and return it."""
        assert self.post(document)["status"] == "accepted"
        self.bind(**rules)
        return BlackjackRound.objects.get(uuid=document["id"], source_table__source=self.source)

    def bind(self, **rules):
        source_table = self.source.source_tables.get(name=self.name)
        binding.bind(source_table, code=f"{self.name}.{self.source.pk}", changes=rules, act=self.act())
        self.work()

    def work(self):
        for source_table in self.source.source_tables.all():
            while pipeline.step(source_table.pk, limit=pipeline.EVENTS_PER_STEP, now=self.clock()):
                pass

    def get(self, document):
        return self.http.get(f"/ingest/v1/blackjack/{self.name}/{document['id']}")

    @property
    def incidents(self):
        return list(self.source.incidents.order_by("pk").values_list("code", flat=True))

    @property
    def open_disputes(self):
        disputes = Dispute.objects.filter(source_table__source=self.source, closed_at=None).order_by("pk")
        return list(disputes.values_list("code", flat=True))
