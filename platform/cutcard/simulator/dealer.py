"""The steps of one round, as a dealer who makes no mistakes would take them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from cutcard.simulator.steps import Step
from rounds.games.base import Deal, Dealt, Game, Rules

# Seconds, at a pace of 1.
BETWEEN_ROUNDS = 4.0
FACE_UP_CARD = 1.2
FACE_DOWN_CARD = 0.3
REVEAL = 1.5
RESULT = 1.0


@dataclass(frozen=True)
class Round:
    game: Game[Any]
    rules: Rules
    deal: Deal[Any]
    envelope: Mapping[str, object]
    last_in_shoe: bool
    bet_seconds: int
    pace: float
    #: The table's `table.info`, which a studio sends again whenever it reconnects.
    info: Step
    #: How often each card came in the shoe's earlier rounds.
    dealt_before: Mapping[str, int] = field(default_factory=dict)

    def overdraws(self, deal: Deal[Any]) -> bool:
        """Tell whether a deal in this round's place would need more of a card than the shoe has left."""
        needed = Counter(card for _pos, card in deal.cards)
        return self.game.has_shoe and any(
            self.dealt_before.get(card, 0) + count > self.game.decks for card, count in needed.items()
        )

    def steps(self) -> list[Step]:
        return [self.open(), self.close(), *self.cards(), self.result()]

    def step(self, wait: float, type: str, **data: object) -> Step:
        return Step(wait * self.pace, type, data, self.envelope)

    def table_step(self, wait: float, type: str, **data: object) -> Step:
        return Step(wait * self.pace, type, data, self.info.envelope)

    def open(self) -> Step:
        data = {"betSeconds": self.bet_seconds, "lastInShoe": self.last_in_shoe}
        return Step(BETWEEN_ROUNDS * self.pace, "round.open", data, self.envelope, closes_in=self.bet_seconds)

    def close(self) -> Step:
        # The pace does not shorten the countdown, except that a pace of 0 skips it.
        return Step(self.bet_seconds if self.pace else 0, "round.close", {}, self.envelope)

    def card(self, dealt: Dealt) -> Step:
        if any(dealt.pos in positions for positions in self.game.hands.values()):
            return self.step(FACE_DOWN_CARD, "card", pos=dealt.pos, card=dealt.card, faceDown=True)
        return self.step(FACE_UP_CARD, "card", pos=dealt.pos, card=dealt.card)

    def cards(self) -> list[Step]:
        """Return a step for each card, and then a reveal for each hand that was dealt face down."""
        reveals = [self.step(REVEAL, "reveal", hands=[hand]) for hand in self.game.hands]
        return [*map(self.card, self.deal.cards), *reveals]

    def declared(self) -> dict[str, object]:
        return dict(msgspec.to_builtins(self.deal.result))

    def result(self, declared: Mapping[str, object] | None = None, *, complete: bool = True) -> Step:
        return self.step(RESULT, "round.result", rev=1, complete=complete, result=declared or self.declared())
