"""A source's field mapping: what its cameras call our fields, cards, side bets and phases."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Annotated, get_args

from msgspec import Meta, Struct

from common.parsing import BadShape, convert
from common.phrases import LIST
from common.spelling import squeezed
from rounds.blackjack import phrases
from rounds.blackjack.message import DIAGNOSTICS, Name, Phase
from rounds.games.blackjack import SIDE_BETS
from rounds.games.cards import DECK, RANKS, SUITS

MAX_ENTRIES = 200

#: Our fields, by the kind of object that has them.
FIELDS = {
    "round": (
        *("id", "phase", "players", "dealer", "layout_side_bets", "diagnostics", "anomalies"),
        *("initialized_ts", "phase_timestamps", "lifetime", "cash"),
    ),
    "dealer": ("stack",),
    "player": ("stacks", "payout_stacks", "side_bets", "initial_bets"),
    "hand": ("cards", "main_bet_stacks", "back_bet_stacks", "is_doubled", "settled_early", "surrendered"),
    "card": ("label", "rank", "suit", "certainty", "tracking", "keypoints", "rotation"),
    "chip_stack": ("chips", "currency", "denomination", "count", "certainty", "tracking", "lt", "rb"),
    "chip": ("currency", "denomination", "count"),
    "side_bet": ("name", "stacks"),
    "diagnostic": ("type",),
    "tracking": ("start", "stop", "hit_counter_max"),
    "phase_change": ("phase", "timestamp"),
    "timestamp": ("date_time", "frame"),
    "bill": ("label", "certainty", "tracking", "keypoints", "rotation"),
}
#: `NONE` is a hand that was not settled early.
WORDS = (*get_args(Phase), "SURRENDERED", "EVEN_MONEY", "NONE", *DIAGNOSTICS)

_OUR_WORDS = {squeezed(word): word for word in WORDS} | {
    "roundcancelled": "ROUND_CANCELED",
    "dealerfinished": "DEALER_DONE",
    "dealermaybefinished": "DEALER_MAYBE_DONE",
}
_RANK_WORDS = "ACE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN JACK QUEEN KING"
_RANKS = {"T": "10", **{rank: rank for rank in RANKS}, **dict(zip(_RANK_WORDS.split(), RANKS, strict=True))}
_SUITS = {
    spelling: suit
    for suit, word, symbols in zip(
        SUITS, ["SPADE", "HEART", "DIAMOND", "CLUB"], ["♠♤", "♥♡", "♦♢", "♣♧"], strict=True
    )
    for spelling in (suit, word, f"{word}S", *symbols)
}
_BETWEEN_PARTS = re.compile(r"[\s_.:/\ufe0f-]")

Entries = Annotated[dict[Name, Name], Meta(max_length=MAX_ENTRIES)]


class FieldMapping(Struct, frozen=True, dict=True, forbid_unknown_fields=True, omit_defaults=True):
    #: The camera's name for each of our fields, such as `card.label`. Dots lead into a nested object.
    fields: Entries = {}
    #: These three have our name for each of the camera's.
    cards: Entries = {}
    side_bets: Entries = {}
    words: Entries = {}
    #: The camera's fields that hold no money, though they look as if they did.
    ignored: Annotated[list[Name], Meta(max_length=MAX_ENTRIES)] = []

    @cached_property
    def names(self) -> dict[str, dict[str, list[str]]]:
        """Return the names under which to look for each field, by kind of object.

        Our own name comes second, so that one source can have cameras of both sorts.
        """
        names = {}
        for kind, fields in FIELDS.items():
            theirs = {name: self.fields[key] for name in fields if (key := f"{kind}.{name}") in self.fields}
            names[kind] = {name: [] if name in theirs.values() else [name] for name in fields}
            for name, their_name in theirs.items():
                names[kind][name].insert(0, their_name)
        return names

    def card(self, label: str) -> str | None:
        """Return the card that a label means, or None."""
        return self._whole_labels.get(label.strip().upper()) or self._spellings.get(_part(label))

    def side_bet(self, name: str) -> str:
        return self._side_bets.get(squeezed(name), name)

    def word(self, text: str) -> str:
        """Return our phase, early settlement or diagnostic for the camera's, or else the text as it is."""
        return self._words.get(squeezed(text), text)

    @cached_property
    def _whole_labels(self) -> dict[str, str]:
        return {theirs.strip().upper(): ours for theirs, ours in self.cards.items() if ours in DECK}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """Return every way to join a rank and a suit. Of two that read alike, the rank-first one stands."""
        ranks = _RANKS | {_part(theirs): ours for theirs, ours in self.cards.items() if ours in RANKS}
        suits = _SUITS | {_part(theirs): ours for theirs, ours in self.cards.items() if ours in SUITS}
        return {
            order.format(rank=rank, suit=suit): ranks[rank] + suits[suit]
            for order in ("{suit}{rank}", "{rank}OF{suit}", "{rank}{suit}")
            for rank in ranks
            for suit in suits
        }

    @cached_property
    def _side_bets(self) -> dict[str, str]:
        return {squeezed(theirs): ours for theirs, ours in self.side_bets.items()}

    @cached_property
    def _words(self) -> dict[str, str]:
        return _OUR_WORDS | {squeezed(theirs): ours for theirs, ours in self.words.items()}


NO_MAPPING = FieldMapping()


def parse(raw: object) -> FieldMapping:
    """Check a mapping that somebody wrote, and return it in our own spelling. Raises BadShape."""
    given = convert(raw, FieldMapping)
    ours = [f"{kind}.{name}" for kind, names in FIELDS.items() for name in names]
    fields = {_one_of(ours, key, "fields"): name.strip() for key, name in given.fields.items() if name}
    taken = [f"{key.partition('.')[0]}.{name}" for key, name in fields.items()]
    if twice := next((name for name in taken if taken.count(name) > 1), None):
        raise BadShape("fields", phrases.MAPPED_TWICE(name=twice.partition(".")[2]))
    return FieldMapping(
        fields,
        _entries(given.cards, "cards", _card_or_part, key=lambda theirs: theirs.strip().upper()),
        _entries(given.side_bets, "side_bets", lambda name: _one_of(SIDE_BETS, name, "side_bets")),
        _entries(given.words, "words", lambda word: _one_of(WORDS, word, "words")),
        given.ignored,
    )


def _entries(
    given: Mapping[str, str], path: str, ours: Callable[[str], str], key: Callable[[str], str] = squeezed
) -> dict[str, str]:
    entries = {theirs: ours(meaning) for theirs, meaning in given.items()}
    meanings: dict[str, str] = {}
    for theirs, meaning in entries.items():
        if meanings.setdefault(key(theirs), meaning) != meaning:
            raise BadShape(path, phrases.MAPPED_TWICE(name=theirs))
    return entries


def _one_of(names: Collection[str], name: str, path: str) -> str:
    if found := next((each for each in names if squeezed(each) == squeezed(name)), None):
        return found
    raise BadShape(path, phrases.NOT_OURS(name=name, names=LIST.join(names)))


def _card_or_part(name: str) -> str:
    if found := _RANKS.get(_part(name)) or _SUITS.get(_part(name)) or NO_MAPPING.card(name):
        return found
    raise BadShape("cards", phrases.NOT_A_CARD_OR_PART(name=name))


def _part(text: str) -> str:
    return _BETWEEN_PARTS.sub("", text.upper())
