"""Code that the games share: checking a result against the round's `card` events, and paying a fate."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import msgspec

from common.parsing import BadShape, convert
from common.phrases import Text
from rounds.games import phrases
from rounds.games.base import Dealt, Ending, Game, Odds, R, Rules, Verdict
from rounds.games.bet_fates import Cases, Chances, Fate, Fates, odds_of


class Shape(msgspec.Struct, frozen=True, omit_defaults=True):
    """A part of a result. Absent fields are None, and are left out when it is encoded."""


def present(part: Shape | None) -> dict[str, Any]:
    """Return the fields that are not None, with the names that the feed uses."""
    return {} if part is None else dict(msgspec.to_builtins(part))


class CardGame(Game[R]):
    @abstractmethod
    def assess(self, result: R, cards: Mapping[str, str], rules: Rules, *, complete: bool) -> Verdict[R]:
        """Check what a result declares against `cards`, which are used in place of the result's own cards."""

    @abstractmethod
    def fates(self, outcome: R) -> Fates: ...

    @abstractmethod
    def cases(self, spot: str, rules: Rules) -> Cases:
        """Say in words when `fates` gives the spot each of its fates."""

    @abstractmethod
    def chances(self, rules: Rules) -> Chances:
        """Count the deals of a new shoe that end in each fate, using the same functions as `fates`."""

    def misdeal(self, dealt: Sequence[Dealt]) -> Text | None:
        """Return what is wrong with the order of a round's `card` events, if the game has a rule for it."""
        return None

    def misdeal_around_gaps(
        self, dealt: Sequence[Dealt], gaps: Sequence[int], declared: Mapping[str, str]
    ) -> Text | None:
        """Like `misdeal`, for `card` events of which some were missed. `declared` are the result's cards."""
        return None

    def undisputed(self, correction: R, seen: Mapping[str, str], rules: Rules) -> Mapping[str, str]:
        """Return the cards seen, except those that a correction shows to be misread."""
        return seen

    def read(self, raw: object, *, complete: bool) -> R:
        result = convert(raw, self.result_type)
        cards = self.cards(result)
        if complete and not cards:
            raise BadShape("cards", phrases.CARDS_REQUIRED())
        if complete and (pos := next((pos for pos in self.always_dealt if pos not in cards), None)):
            raise BadShape(f"cards.{pos}", phrases.CARD_REQUIRED(pos=pos))
        return result

    def has_all_cards(self, result: R) -> bool:
        return self.result_of(self.cards(result), Rules()) is not None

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
        own = self.cards(result)
        seen = dict(dealt)  # a later card at a position replaces the earlier
        if not correction:
            misdeal = self.misdeal_around_gaps(dealt, gaps, own) if gaps else self.misdeal(dealt)
            if problem := misdeal or _contradiction(own, seen, complete):
                return Verdict(None, problem)

        alone = self.assess(result, own, rules, complete=complete)
        if complete or seen.keys() <= own.keys():
            return alone

        usable = self.undisputed(result, seen, rules) if correction else seen
        together = self.assess(result, {**usable, **own}, rules, complete=False)
        if together.problem is None:
            return together
        if correction:  # some card was misread, but it is not known which
            return alone
        return Verdict(None, alone.problem or phrases.BY_CARD_EVENTS(problem=together.problem))

    def returns(self, outcome: R, rules: Rules) -> dict[str, Fraction | None]:
        returns: dict[str, Fraction | None] = dict.fromkeys(self.spots)
        for spot, fate in self.fates(outcome).items():
            returns[spot] = self._return(spot, fate, rules)
        return returns

    def endings(self, spot: str, rules: Rules) -> list[Ending]:
        return [
            Ending(when, self._return(spot, fate, rules)) for when, fate in self.cases(spot, rules).items()
        ]

    def _return(self, spot: str, fate: Fate, rules: Rules) -> Fraction:
        return self.hold_multiple(spot, rules) + fate.net(self.pay_table(spot, rules))

    def odds(self, rules: Rules) -> dict[str, Odds]:
        chances = self.chances(rules)
        return {spot: odds_of(chances[spot], self.pay_table(spot, rules)) for spot in self.spots}


def _contradiction(own: Mapping[str, str], seen: Mapping[str, str], complete: bool) -> Text | None:
    """Describe the first conflict between a result's cards and the `card` events, or return None.

    The text names only positions, because a card may have been dealt face down.
    """
    for pos, card in seen.items():
        if pos in own and own[pos] != card:
            return phrases.CARD_DIFFERS(pos=pos)
        if pos not in own and complete:
            return phrases.CARD_LEFT_OUT(pos=pos)
    return None
