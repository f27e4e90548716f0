"""A table's settings: their defaults, their limits, and editing them by name."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from typing import Annotated, Any

import msgspec
from django.utils.translation import gettext as _
from msgspec import Meta, Struct

from common import formats
from common.errors import Refusal
from common.formats import translated
from common.parsing import BadShape, convert
from common.phrases import LABELLED
from rounds import phrases
from rounds.games import GAMES
from rounds.games.base import Odds, Rules
from rounds.games.blackjack import BlackjackRules
from rounds.table_kinds import TableKind
from tables.models import Terms

# With a stake of at most 10**12 minor units, these keep a payout's arithmetic inside 64 bits.
MAX_ODDS, ODDS_PLACES = Decimal(1000), 3
MAX_AMOUNT, AMOUNT_PLACES = Decimal(10**10), 2
SWITCH_WORDS = {"on": True, "yes": True, "off": False, "no": False}


class BadSetting(Refusal):
    def __init__(self, name: str, rule: str) -> None:
        super().__init__("INVALID_SETTING", LABELLED(label=name, text=rule), 400)
        self.name = name
        self.rule = rule


class SpotTerms(Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool
    #: A player's total stake on the spot, in base units.
    min: Decimal
    max: Decimal
    pays: dict[str, Decimal]


class TableTerms(Struct, frozen=True, dict=True, forbid_unknown_fields=True, tag="betting", tag_field="kind"):
    game: str
    spots: dict[str, SpotTerms]
    margin_ms: Annotated[int, Meta(ge=0, le=60_000)] = 1000
    bet_seconds: Annotated[int, Meta(ge=1, le=600)] = 20
    max_bet_seconds: Annotated[int, Meta(ge=1, le=600)] = 60
    result_timeout_seconds: Annotated[int, Meta(ge=1, le=86_400)] = 600
    #: None only in the terms of an unbound table, which accepts results with or without special hands.
    special_hands: bool | None = False
    ask_road: bool = True
    #: The round of the shoe from which side bets are closed.
    side_bets_close_at: Annotated[int, Meta(ge=1, le=100_000)] | None = None
    #: The most that one spot may cost the house in a round, in base units.
    max_exposure: Decimal | None = None

    @cached_property
    def rules(self) -> Rules:
        pays = {
            name: {line: Fraction(odds) for line, odds in s.pays.items()} for name, s in self.spots.items()
        }
        ordered = {
            name: {line: pays[name][line] for line in s.pays} for name, s in GAMES[self.game].spots.items()
        }
        return Rules(special_hands=self.special_hands, pays=ordered)

    def odds(self, decks: int | None) -> dict[str, Odds]:
        """Return every spot's odds with a shoe of this many decks. None is the game's usual number."""
        return GAMES[self.game].odds(replace(self.rules, decks=decks))

    def side_bets_closed(self, number: int) -> bool:
        return self.side_bets_close_at is not None and number >= self.side_bets_close_at

    def open_spots(self, *, side_bets_closed: bool) -> dict[str, SpotTerms]:
        return {
            name: self.spots[name]
            for name, spot in GAMES[self.game].spots.items()
            if self.spots[name].enabled and (spot.main or not side_bets_closed)
        }

    @cached_property
    def stakes(self) -> dict[str, tuple[Fraction, Fraction]]:
        """Return the least and the most stake, in base units, of each spot that can take one at all."""
        found = {}
        for name, spot in self.open_spots(side_bets_closed=False).items():
            most = Fraction(spot.max)
            if self.max_exposure is not None:
                most = min(most, Fraction(self.max_exposure) / GAMES[self.game].top_odds(name, self.rules))
            if spot.min <= most:
                found[name] = Fraction(spot.min), most
        return found

    def why_no_bet(self, *, side_bets_closed: bool) -> BadSetting | None:
        """Return the setting that makes the table refuse every bet, whatever its source sends."""
        spots = GAMES[self.game].spots
        if self.margin_ms >= 1000 * self.max_bet_seconds:
            return BadSetting("margin_ms", phrases.MARGIN_USES_ALL(seconds=self.max_bet_seconds))
        if not any(spot.enabled for spot in self.spots.values()):
            return BadSetting(f"{next(iter(spots))}.enabled", phrases.NO_SPOT_OFFERED())
        if not self.stakes:
            return BadSetting("max_exposure", phrases.CAP_TOO_LOW())
        if side_bets_closed and not any(spots[name].main for name in self.stakes):
            return BadSetting("side_bets_close_at", phrases.ONLY_SIDE_BETS())
        return None


Settings = TableTerms | BlackjackRules


def as_decimal(odds: Fraction) -> Decimal:
    return Decimal(odds.numerator) / odds.denominator


@cache
def defaults(game: str) -> Settings:
    if TableKind.of(game) is not TableKind.ONLINE_BETS:
        return BlackjackRules()
    spots = {
        name: SpotTerms(
            enabled=True,
            min=Decimal("1.00"),
            max=Decimal("10000.00" if spot.main else "1000.00"),
            pays={line: as_decimal(odds) for line, odds in spot.pays.items()},
        )
        for name, spot in GAMES[game].spots.items()
    }
    return TableTerms(game=game, spots=spots)


@cache
def unbound(game: str) -> TableTerms:
    terms = defaults(game)
    assert isinstance(terms, TableTerms)
    return msgspec.structs.replace(terms, special_hands=None)


def store(settings: Settings) -> Terms:
    digest = hashlib.blake2b(msgspec.json.encode(settings, order="sorted"), digest_size=16).hexdigest()
    return Terms.objects.get_or_create(digest=digest, defaults={"settings": msgspec.to_builtins(settings)})[0]


@lru_cache(maxsize=4096)
def load(digest: str) -> Settings:
    """Return the settings stored under a digest. They never change, so each process caches them."""
    stored = Terms.objects.get(digest=digest).settings
    return (
        msgspec.convert(stored, TableTerms) if "kind" in stored else msgspec.convert(stored, BlackjackRules)
    )


def for_betting(digest: str | None, game: str = "") -> TableTerms:
    """Return the terms of a round, or of a table that takes bets.

    Without a digest, return the terms of an unbound table of `game`.
    """
    terms = load(digest) if digest else unbound(game)
    assert isinstance(terms, TableTerms)
    return terms


def for_blackjack(digest: str | None) -> BlackjackRules:
    rules = load(digest) if digest else BlackjackRules()
    assert isinstance(rules, BlackjackRules)
    return rules


def flatten(settings: Settings) -> dict[str, Any]:
    """Return every setting by name: `margin_ms`, `tie.max`, `tie.pays`, `lucky_six.pays.three_cards`."""
    flat = {name: value for name, value in msgspec.structs.asdict(settings).items() if name != "game"}
    flat.pop("spots", None)
    if isinstance(settings, TableTerms):
        for name, default in GAMES[settings.game].spots.items():
            spot = settings.spots[name]
            flat |= {f"{name}.enabled": spot.enabled, f"{name}.min": spot.min, f"{name}.max": spot.max}
            for line in default.pays:
                flat[f"{name}.pays" if len(spot.pays) == 1 else f"{name}.pays.{line}"] = spot.pays[line]
    return flat


def parse_assignments(assignments: list[str]) -> dict[str, str]:
    """Parse `--set NAME=VALUE` arguments into a dict."""
    for assignment in assignments:
        if "=" not in assignment:
            raise BadSetting(assignment, "write it as NAME=VALUE")
    return {name.strip(): value.strip() for name, value in (each.split("=", 1) for each in assignments)}


def revise(settings: Settings, changes: Mapping[str, object], *, decks: int | None = None) -> Settings:
    """Return the settings with the changes applied and validated. Names are those of `flatten`.

    Values may be text. `off` or an empty value clears an optional setting. `decks` is the table's number,
    which the house edges depend on.
    """
    names = flatten(settings)
    revised = settings
    for name, value in changes.items():
        if name not in names:
            raise BadSetting(name, f"no such setting. This table has: {', '.join(names)}")
        revised = _with_setting(revised, name, value)
    if isinstance(revised, TableTerms):
        assert isinstance(settings, TableTerms)
        _check_amounts(revised)
        if revised.special_hands is None:
            raise BadSetting("special_hands", "must be true or false")
        if revised.rules != settings.rules:
            check_edges(revised, decks=decks)
        # Stored settings that allow no bet stay editable, so that they can be mended a step at a time.
        if (bad := _why_never_a_bet(revised)) and not _why_never_a_bet(settings):
            rule = _("%(rule)s, so no bet could be placed") % {"rule": translated(bad.rule)}
            raise BadSetting(bad.name, rule)
    return revised


def _with_setting(settings: Settings, name: str, value: object) -> Settings:
    tree = msgspec.to_builtins(settings)
    *path, leaf = ["spots", *name.split(".")] if "." in name else [name]
    node = tree
    for step in path:
        node = node[step]
    if leaf == "pays":
        node, leaf = node[leaf], next(iter(node[leaf]))
    if isinstance(node[leaf], bool) and isinstance(value, str):
        value = SWITCH_WORDS.get(value.lower(), value)
    node[leaf] = None if value in ("", "off") else value
    try:
        return convert(tree, type(settings), strict=False)
    except BadShape as bad:
        raise BadSetting(name, bad.rule) from None


def _check_amounts(terms: TableTerms) -> None:
    for name, value in flatten(terms).items():
        if isinstance(value, Decimal):
            most, places = (MAX_ODDS, ODDS_PLACES) if ".pays" in name else (MAX_AMOUNT, AMOUNT_PLACES)
            if not (value.is_finite() and 0 < value <= most and value == round(value, places)):
                rule = _("must be above 0 and at most %(most)s, with up to %(places)s decimals")
                raise BadSetting(name, rule % {"most": formats.number(most), "places": places})
    for name, spot in terms.spots.items():
        if spot.min > spot.max:
            raise BadSetting(f"{name}.min", _("is above the maximum of %(most)s") % {"most": spot.max})


def _why_never_a_bet(terms: TableTerms) -> BadSetting | None:
    return terms.why_no_bet(side_bets_closed=terms.side_bets_closed(1))


def check_edges(terms: TableTerms, *, decks: int | None) -> None:
    """Raise BadSetting if a pay table gives players the edge, with a shoe of this many decks."""
    game = GAMES[terms.game]
    if all(terms.rules.pays[name] == spot.pays for name, spot in game.spots.items()):
        return  # the default pay tables favour the house with any number of decks
    for name, odds in terms.odds(decks).items():
        if odds.edge < 0:
            setting = next(setting for setting in flatten(terms) if setting.startswith(f"{name}.pays"))
            rule = _("this pay table gives players an edge of %(edge)s")
            raise BadSetting(setting, rule % {"edge": f"{float(-odds.edge):.4%}"})
