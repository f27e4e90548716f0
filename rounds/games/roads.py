"""The scoreboards of a two-sided game: the bead plate, the big road and the three derived from it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

ROWS = 6
#: How many streaks back each derived road looks.
DERIVED = {"big_eye_boy": 1, "small_road": 2, "cockroach_pig": 3}

Mark = Mapping[str, object]


def draw(beads: Sequence[Mark], *, sides: tuple[str, str], tie: str, ask: bool) -> dict[str, object]:
    """Build every road from one bead per result. A bead has a `winner`, and whatever else its cell shows."""
    winners = [str(bead["winner"]) for bead in beads]
    decided = [winner for winner in winners if winner != tie]
    return {
        "counts": {winner: winners.count(winner) for winner in (*sides, tie)},
        "bead_plate": [{"col": n // ROWS, "row": n % ROWS, **bead} for n, bead in enumerate(beads)],
        "big_road": _lay_out(_big_road(winners, tie), "winner"),
        **{
            road: _lay_out([{"colour": colour} for colour in _colours(decided, gap) if colour], "colour")
            for road, gap in DERIVED.items()
        },
        "ask": {side: _next_colours(decided, side) for side in sides} if ask else None,
    }


def _big_road(winners: Sequence[str], tie: str) -> list[Mark]:
    decided = [n for n, winner in enumerate(winners) if winner != tie]
    # A mark counts the ties up to the next mark. The first mark also counts the ties before it.
    edges = [0, *decided[1:], len(winners)]
    return [{"winner": winners[at], "ties": edges[n + 1] - edges[n] - 1} for n, at in enumerate(decided)]


def _colours(decided: Sequence[str], gap: int) -> Iterator[str | None]:
    """Yield each big road mark's colour in a derived road.

    It is red where the pattern repeats, blue where it does not, and None if there is nothing to compare yet.
    """
    lengths = [len(list(streak)) for _, streak in groupby(decided)]
    for n, length in enumerate(lengths):
        yield None if n <= gap else "red" if lengths[n - 1] == lengths[n - 1 - gap] else "blue"
        for depth in range(1, length):
            yield None if n < gap else "blue" if lengths[n - gap] == depth else "red"


def _next_colours(decided: Sequence[str], side: str) -> dict[str, str | None]:
    return {road: list(_colours([*decided, side], gap))[-1] for road, gap in DERIVED.items()}


def _lay_out(marks: Sequence[Mark], key: str) -> list[Mark]:
    cells: dict[tuple[int, int], Mark] = {}
    start = 0
    for _, streak in groupby(marks, lambda mark: mark[key]):
        while (start, 0) in cells:
            start += 1
        col, row = start, 0
        for mark in streak:
            cells[col, row] = {"col": col, "row": row, **mark}
            if row + 1 < ROWS and (col, row + 1) not in cells:
                row += 1
            else:
                col += 1
    return list(cells.values())
