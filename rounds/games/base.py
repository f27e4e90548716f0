"""What every game that takes bets provides. The rest of Cutcard knows a game through this alone."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from random import Random
from typing import ClassVar, Generic, NamedTuple, TypeVar

import msgspec

R = TypeVar("R", bound=msgspec.Struct)

#: Net odds per unit staked, by the name of each way that a spot wins. The first line is the headline.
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
    """A table's choices."""

    #: None at an unbound table, where either reading is accepted.
    special_hands: bool | None = False
    #: Whole pay tables that replace the defaults, by spot.
    pays: Mapping[str, PayTable] = field(default_factory=dict)


@dataclass(frozen=True)
class Verdict(Generic[R]):
    """What a result amounts to.

    Consistent: no `problem`, and `outcome` is the result with all else that is known filled in.
    A whole, legal deal under a wrong summary: a `problem`, and `outcome` is what the cards say.
    Inconsistent in any other way: a `problem` alone.
    """

    outcome: R | None
    problem: str | None = None


class Odds(NamedTuple):
    """Per unit staked, exactly."""

    edge: Fraction
    variance: Fraction


@dataclass(frozen=True)
class Deal(Generic[R]):
    """One honest round: its cards in the order dealt, and its complete result."""

    cards: Sequence[Dealt]
    result: R


class Game(ABC, Generic[R]):
    name: ClassVar[str]
    label: ClassVar[str]
    decks: ClassVar[int]
    spots: ClassVar[Mapping[str, Spot]]
    #: Every position, grouped as it lies on the felt: {"Player": ("P1", "P2", "P3"), ...}.
    layout: ClassVar[Mapping[str, tuple[str, ...]]]
    #: The hands that a `reveal` can turn up, with their positions, in the order that a result turns them.
    hands: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    #: The positions that every complete result fills.
    always_dealt: ClassVar[tuple[str, ...]]
    always_face_up: ClassVar[frozenset[str]] = frozenset()
    #: The feed's shape. `msgspec.to_builtins` gives it back as sent, without the absent fields.
    result_type: type[R]

    @property
    def positions(self) -> tuple[str, ...]:
        return tuple(pos for group in self.layout.values() for pos in group)

    def pay_table(self, spot: str, rules: Rules) -> PayTable:
        return rules.pays.get(spot, self.spots[spot].pays)

    def hold_multiple(self, spot: str, rules: Rules) -> int:
        """How many stakes leave the wallet when the bet is placed."""
        return 1

    def top_odds(self, spot: str, rules: Rules) -> Fraction:
        """The most that one unit on the spot can cost the house."""
        return max(self.pay_table(spot, rules).values())

    @abstractmethod
    def read(self, raw: object, *, complete: bool) -> R:
        """Parse decoded JSON, or raise BadShape. No message repeats a card."""

    @abstractmethod
    def cards(self, result: R) -> dict[str, str]:
        """The cards that a result carries, by position."""

    @abstractmethod
    def has_all_cards(self, result: R) -> bool:
        """Whether a result that came with no `complete` flag, in a snapshot, counts as complete."""

    @abstractmethod
    def result_of(self, cards: Mapping[str, str], rules: Rules) -> R | None:
        """The complete result that these cards make, or None unless they are a whole, legal deal."""

    @abstractmethod
    def judge(
        self,
        result: R,
        *,
        complete: bool,
        rules: Rules,
        dealt: Sequence[Dealt] = (),
        correction: bool = False,
    ) -> Verdict[R]:
        """Check a result against the rules and the round's `card` events, in the order that they came."""

    @abstractmethod
    def returns(self, outcome: R, rules: Rules) -> dict[str, Fraction | None]:
        """For every spot, all that comes back per unit staked, the hold included. None is a refund."""

    @abstractmethod
    def describe(self, result: R) -> str:
        """A few words for a person: "Banker wins, 6 to 5"."""

    @abstractmethod
    def roads(self, outcomes: Sequence[tuple[int, R]], *, ask: bool) -> dict[str, object]:
        """A shoe's roads as JSON, from its (round number, outcome) pairs in order."""

    @abstractmethod
    def odds(self, rules: Rules) -> dict[str, Odds]:
        """Every spot's odds off the top of a fresh shoe, from the code behind `returns`."""

    @abstractmethod
    def deal_shoe(self, rng: Random, rules: Rules) -> Iterator[Deal[R]]:
        """The rounds of one honestly shuffled shoe, or sitting."""
