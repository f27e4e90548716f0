"""The interface of every game that takes bets. The rest of Cutcard uses a game only through it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from random import Random
from typing import ClassVar, Generic, NamedTuple, TypeVar

import msgspec

from common.phrases import Text

R = TypeVar("R", bound=msgspec.Struct)

#: Net odds per unit staked, by the name of each way that a spot wins. The first entry is the main one.
PayTable = Mapping[str, Fraction]


class Dealt(NamedTuple):
    """One `card` event."""

    pos: str
    card: str


@dataclass(frozen=True)
class Spot:
    label: str
    pays: PayTable
    main: bool = False


@dataclass(frozen=True)
class Rules:
    """The rule options that a table has chosen."""

    #: None at an unbound table, which accepts results scored with or without special hands.
    special_hands: bool | None = False
    #: Whole pay tables that replace the defaults, by spot.
    pays: Mapping[str, PayTable] = field(default_factory=dict)
    #: The decks that `odds` are for, or None for the game's usual number. Nothing else depends on it.
    decks: int | None = None


@dataclass(frozen=True)
class Verdict(Generic[R]):
    """The conclusion of checking a result against the rules.

    Consistent: no `problem`, and `outcome` is the result with all else that is known filled in.
    A whole, legal deal with a wrong summary: a `problem`, and `outcome` is calculated from the cards.
    Inconsistent in any other way: a `problem` alone.
    """

    outcome: R | None
    problem: Text | None = None


class Odds(NamedTuple):
    """A spot's exact house edge and variance, per unit staked."""

    edge: Fraction
    variance: Fraction


class Ending(NamedTuple):
    """One way that a bet can end, and its total return per unit staked, including the amount held."""

    when: str
    returns: Fraction


@dataclass(frozen=True)
class Deal(Generic[R]):
    """One correctly dealt round: its cards in the order dealt, and its complete result."""

    cards: Sequence[Dealt]
    result: R


class Game(ABC, Generic[R]):
    name: ClassVar[str]
    label: ClassVar[str]
    #: The usual number, for a table that has not given its own.
    decks: ClassVar[int]
    #: False if every round is dealt from a fresh deck.
    has_shoe: ClassVar[bool] = True
    spots: ClassVar[Mapping[str, Spot]]
    #: Every position, grouped as it is on the table: {"Player": ("P1", "P2", "P3"), ...}.
    layout: ClassVar[Mapping[str, tuple[str, ...]]]
    #: The hands that a `reveal` can show, with their positions, in the order that a result shows them.
    hands: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    #: The positions that every complete result fills.
    always_dealt: ClassVar[tuple[str, ...]]
    always_face_up: ClassVar[frozenset[str]] = frozenset()
    #: A result in the feed's format. `msgspec.to_builtins` returns it as sent, without the absent fields.
    result_type: type[R]

    @property
    def positions(self) -> tuple[str, ...]:
        return tuple(pos for group in self.layout.values() for pos in group)

    def decks_in_use(self, declared: int | None) -> int:
        """Return the number of decks that the odds are for, at a table that has declared this many."""
        return declared if declared and self.has_shoe else self.decks

    def pay_table(self, spot: str, rules: Rules) -> PayTable:
        return rules.pays.get(spot, self.spots[spot].pays)

    def hold_multiple(self, spot: str, rules: Rules) -> int:
        """Return how many times the stake is taken from the wallet when the bet is placed."""
        return 1

    def top_odds(self, spot: str, rules: Rules) -> Fraction:
        """Return the most that the house can lose for each unit staked on the spot."""
        return max(self.pay_table(spot, rules).values())

    @abstractmethod
    def read(self, raw: object, *, complete: bool) -> R:
        """Parse a result from decoded JSON, or raise BadShape. No error message quotes a card."""

    @abstractmethod
    def cards(self, result: R) -> dict[str, str]:
        """Return the cards in a result, by position."""

    @abstractmethod
    def has_all_cards(self, result: R) -> bool:
        """Tell whether a result counts as complete. A snapshot's results have no `complete` flag."""

    @abstractmethod
    def result_of(self, cards: Mapping[str, str], rules: Rules) -> R | None:
        """Return the complete result of these cards, or None if they are not a whole, legal deal."""

    @abstractmethod
    def judge(
        self,
        result: R,
        *,
        complete: bool,
        rules: Rules,
        dealt: Sequence[Dealt] = (),
        correction: bool = False,
        gaps: Sequence[int] = (),
    ) -> Verdict[R]:
        """Check a result against the rules and the round's `card` events, in the order that they came.

        `gaps` are the indexes in `dealt`, in order, before which cards may have been missed.
        """

    @abstractmethod
    def returns(self, outcome: R, rules: Rules) -> dict[str, Fraction | None]:
        """Return each spot's total return per unit staked, including the amount held. None means a refund."""

    @abstractmethod
    def endings(self, spot: str, rules: Rules) -> list[Ending]:
        """Return the ways that a bet on the spot can end, for players. A whole deal fits exactly one."""

    @abstractmethod
    def describe(self, result: R) -> Text:
        """Return a short text for people, such as "Banker wins, 6 to 5"."""

    @abstractmethod
    def roads(self, outcomes: Sequence[tuple[int, R]], *, ask: bool) -> dict[str, object]:
        """Return a shoe's roads (scoreboards) as JSON, from its (round number, outcome) pairs in order."""

    @abstractmethod
    def odds(self, rules: Rules) -> dict[str, Odds]:
        """Return every spot's odds for the first round of a new shoe, using the same code as `returns`."""

    @abstractmethod
    def deal_shoe(self, rng: Random, rules: Rules) -> Iterator[Deal[R]]:
        """Yield the rounds of one fairly shuffled shoe, or of one sitting in a game that has no shoe."""
