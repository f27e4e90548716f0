"""Describes what `rounds.public_state.roads` returns, for the OpenAPI schema."""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

Colour = Literal["red", "blue"]


class Cell(Struct):
    """A position in a road's grid of six rows, counted from 0 at the top left."""

    col: int
    row: int


class Bead(Cell):
    """One round on the bead plate. A game may add fields: baccarat adds its totals and pairs."""

    round: int
    winner: str


class Mark(Cell):
    winner: str
    ties: int


class DerivedMark(Cell):
    colour: Colour


class RoundRecord(Struct):
    round: int
    hands: dict[str, Any]
    winners: dict[str, Any]


class Roads(Struct):
    """A shoe's scoreboards.

    A game of two sides has the counts, the five roads and `ask`. Any other game has `rounds`.
    """

    shoe: str | None
    counts: dict[str, int] | UnsetType = UNSET
    bead_plate: list[Bead] | UnsetType = UNSET
    big_road: list[Mark] | UnsetType = UNSET
    big_eye_boy: list[DerivedMark] | UnsetType = UNSET
    small_road: list[DerivedMark] | UnsetType = UNSET
    cockroach_pig: list[DerivedMark] | UnsetType = UNSET
    ask: dict[str, dict[str, Colour | None]] | UnsetType | None = UNSET
    rounds: list[RoundRecord] | UnsetType = UNSET
