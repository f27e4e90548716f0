"""A shoe's roads as marks to draw. The game lays them out, as it does for players."""

from typing import Any, NamedTuple

import msgspec
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from common.formats import labelled, translated
from common.phrases import game_term
from rounds.games import roads
from rounds.games.base import Game
from rounds.models import Shoe, Status
from rounds.shoe_cards import MOST_ROUNDS

#: The side of a cell, in the drawing's own units.
CELL = 20
#: Each game's winners, with their names and colours.
SIDES = {
    "baccarat": {
        "B": (game_term("Banker"), "red"),
        "P": (game_term("Player"), "blue"),
        "T": (game_term("Tie"), "green"),
    },
    "dragontiger": {
        "D": (game_term("Dragon"), "red"),
        "T": (game_term("Tiger"), "blue"),
        "TIE": (game_term("Tie"), "green"),
    },
}
DERIVED = {
    "big_eye_boy": (game_term("Big eye boy"), "ring"),
    "small_road": (game_term("Small road"), "disc"),
    "cockroach_pig": (game_term("Cockroach pig"), "slash"),
}


class Mark(NamedTuple):
    col: int
    row: int
    colour: str
    text: object = ""
    title: str = ""
    #: The colours of the sides that had a pair.
    pairs: tuple[str, ...] = ()
    tied: bool = False

    @property
    def centre(self) -> str:
        return f"{self.col * CELL + CELL // 2} {self.row * CELL + CELL // 2}"


class Road(NamedTuple):
    label: str
    #: Its marks are each a disc, a ring or a slash.
    shape: str
    marks: list[Mark]
    small: bool = False
    #: What each row is, where the rows differ.
    row_names: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        return CELL * (max((mark.col for mark in self.marks), default=0) + 1)

    @property
    def height(self) -> int:
        return CELL * (len(self.row_names) or roads.ROWS)


class Wins(NamedTuple):
    name: str
    colour: str
    rounds: int


class Roads(NamedTuple):
    roads: list[Road]
    wins: list[Wins]
    #: Only the latest rounds are drawn.
    cut_short: bool


def draw(shoe: Shoe, game: Game[Any]) -> Roads | None:
    """Return the roads of a shoe's settled rounds, or None if it has none."""
    settled = shoe.rounds.filter(game=game.name, status=Status.SETTLED).order_by("-number", "-pk")
    latest = list(settled.values_list("number", "outcome")[:MOST_ROUNDS])
    if not latest:
        return None
    outcomes = [(number, msgspec.convert(outcome, game.result_type)) for number, outcome in reversed(latest)]
    titles = [
        labelled(_("Round %(number)s") % {"number": number}, translated(game.describe(outcome)))
        for number, outcome in outcomes
    ]
    laid_out = game.roads(outcomes, ask=False)
    drawn = _by_hand(game, laid_out, titles) if game.hands else _two_sided(game, laid_out, titles)
    return Roads(*drawn, cut_short=len(latest) == MOST_ROUNDS)


def _two_sided(game: Game[Any], laid_out: dict[str, Any], titles: list[str]) -> tuple[list[Road], list[Wins]]:
    names = {side: pgettext("game", name) for side, (name, _colour) in SIDES[game.name].items()}
    colours = {side: colour for side, (_name, colour) in SIDES[game.name].items()}
    beads = [
        Mark(
            bead["col"],
            bead["row"],
            colours[bead["winner"]],
            _bead_text(bead, names[bead["winner"]]),
            title,
            tuple(
                colours[side] for side, pair in (("B", "banker_pair"), ("P", "player_pair")) if bead.get(pair)
            ),
        )
        for bead, title in zip(laid_out["bead_plate"], titles, strict=True)
    ]
    big = [
        Mark(
            each["col"],
            each["row"],
            colours[each["winner"]],
            each["ties"] if each["ties"] > 1 else "",
            tied=bool(each["ties"]),
        )
        for each in laid_out["big_road"]
    ]
    derived = [
        Road(
            pgettext("game", label),
            shape,
            [Mark(each["col"], each["row"], each["colour"]) for each in laid_out[name]],
            small=True,
        )
        for name, (label, shape) in DERIVED.items()
    ]
    return (
        [
            Road(pgettext("game", "Bead plate"), "disc", beads),
            Road(pgettext("game", "Big road"), "ring", big),
            *derived,
        ],
        [Wins(names[side], colours[side], count) for side, count in laid_out["counts"].items()],
    )


def _bead_text(bead: dict[str, Any], name: str) -> str:
    """Return a name of one character, such as 庄, or else the winner's initial. A tie is an equals sign."""
    return name if len(name) == 1 else "=" if name == pgettext("game", "Tie") else bead["winner"]


def _by_hand(game: Game[Any], laid_out: dict[str, Any], titles: list[str]) -> tuple[list[Road], list[Wins]]:
    """Draw a column for each round, with every hand's code. A seat that won is blue."""
    names = {
        hand: pgettext("game", name)
        for hand, positions in game.hands.items()
        for name, group in game.layout.items()
        if group == positions
    }
    rounds = laid_out["rounds"]
    marks = [
        Mark(
            col,
            row,
            {None: "red", "P": "blue", "B": "grey"}[each["winners"].get(hand)],
            each["hands"].get(hand, "?"),
            title,
        )
        for col, (each, title) in enumerate(zip(rounds, titles, strict=True))
        for row, hand in enumerate(names)
    ]
    wins = [
        Wins(names[seat], "blue", sum(each["winners"][seat] == "P" for each in rounds))
        for seat in rounds[0]["winners"]
    ]
    return [Road(_("Hands, by round"), "disc", marks, row_names=tuple(names.values()))], wins
