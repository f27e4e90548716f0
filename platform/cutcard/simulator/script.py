"""Everything that happens at one simulated table, in order. It has no I/O or clock, so a seed repeats it."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count, cycle
from random import Random, SystemRandom
from typing import Any

from cutcard.simulator.dealer import Round
from cutcard.simulator.faults import STEPS_BY_FAULT, Fault
from cutcard.simulator.steps import Event, Step
from rounds.games.base import Game, Rules

DEALERS = ("Ana", "Ben", "Chloe", "Daniel", "Elena", "Hugo", "Iris", "Kai", "Lena", "Marco", "Mei", "Nina")
#: The chance of a fault in a round that follows one without a fault.
FAULT_CHANCE = 0.25
SHUFFLE_SECONDS = 6.0


@dataclass
class Script:
    game: Game[Any]
    table: str
    #: What `table.info` calls the table.
    name: str = ""
    seed: int | None = None
    #: None means no limit.
    rounds: int | None = None
    bet_seconds: int = 15
    #: Scales the dealer's pauses. 0 skips every pause, and the countdown too.
    pace: float = 1.0
    rules: Rules = field(default_factory=Rules)
    faults: bool = False
    #: Faults for certain rounds, counted from 1 across shoes.
    forced: Mapping[int, Fault] = field(default_factory=dict)
    #: The streams that `table.info` lists.
    video: Sequence[Mapping[str, str]] = field(default=(), kw_only=True)
    _queued_faults: deque[Fault] = field(default_factory=deque, init=False, repr=False)

    def queue_fault(self, fault: Fault) -> None:
        """Add a fault to the next round that is generated. Any thread may call this."""
        self._queued_faults.append(fault)

    def steps(self, run: str = "1") -> Iterator[Step]:
        """Yield the table's steps. `run` begins every shoe id, so it must be new at each start of a table."""
        # Separate generators, so that a seed deals the same cards with faults as without.
        card_rng, fault_rng = self._random("cards"), self._random("faults")
        dealers = cycle(self._random("dealers").sample(DEALERS, len(DEALERS)))
        faults = self._faults(fault_rng)
        table = {"table": self.table, "game": self.game.name}
        info = Step(0, "table.info", self._info(), table)
        yield info
        yield Step(0, "table.status", {"status": "open"}, table)

        dealt = 0
        for shoe_number, dealer in enumerate(dealers, 1):
            if dealt == self.rounds:
                return
            shoe_id = f"{run}-{shoe_number:02}"
            shoe = {**table, "shoe": shoe_id}
            shuffle = SHUFFLE_SECONDS * self.pace if dealt else 0
            yield Step(shuffle, "dealer.change", {"dealer": {"id": dealer.lower(), "name": dealer}}, table)
            yield Step(0, "shoe.start", {"decks": self.game.decks}, shoe)
            deals = list(self.game.deal_shoe(card_rng, self.rules))
            seen: Counter[str] = Counter()
            for number, deal in enumerate(deals, 1):
                if dealt == self.rounds:
                    return
                dealt += 1
                envelope = {**shoe, "round": number, "roundKey": f"{self.table}-{shoe_id}-{number}"}
                last = number == len(deals)
                round_ = Round(
                    self.game, self.rules, deal, envelope, last, self.bet_seconds, self.pace, info, dict(seen)
                )
                seen.update(card for _pos, card in deal.cards)
                fault = next(faults)
                yield from STEPS_BY_FAULT[fault](round_, fault_rng) if fault else round_.steps()
            yield Step(self.pace, "shoe.end", {"rounds": len(deals)}, shoe)

    def events(self, start: datetime, *, run: str = "1", last_seq: int = 0) -> Iterator[Event]:
        """Yield the table's events, each once and in order, with times that begin at `start`."""
        now = start
        for seq, step in enumerate(self.steps(run), last_seq + 1):
            now += timedelta(seconds=step.wait)
            yield step.event(seq=seq, prev=seq - 1, now=now)

    def _random(self, purpose: str) -> Random:
        return SystemRandom() if self.seed is None else Random(f"{self.seed} {self.table} {purpose}")

    def _info(self) -> dict[str, object]:
        return {
            "name": self.name or f"{self.game.label} {self.table}",
            "game": self.game.name,
            "decks": self.game.decks,
            "capabilities": {"cardByCard": True, "countdown": True, "snapshot": True},
            **({"video": list(self.video)} if self.video else {}),
        }

    def _faults(self, rng: Random) -> Iterator[Fault | None]:
        """Yield each round's fault, or None.

        A random fault never directly follows another fault, because several held rounds in a row pause a
        table.
        """
        fault = None
        for number in count(1):
            if number in self.forced:
                fault = self.forced[number]
            elif self._queued_faults:
                fault = self._queued_faults.popleft()
            elif self.faults and fault is None and rng.random() < FAULT_CHANCE:
                fault = rng.choice(list(Fault))
            else:
                fault = None
            yield fault
