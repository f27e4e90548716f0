"""The benchmarks' result rows, and the functions that print them."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass

STARTED = time.monotonic()


@dataclass(frozen=True)
class Row:
    name: str
    ours: float
    baseline: float
    unit: str
    #: What the baseline is.
    against: str
    #: Bounds on the ratio, if the row has a goal.
    at_least: float | None = None
    at_most: float | None = None
    #: For times that are stated as "N times faster".
    inverse: bool = False

    @property
    def ratio(self) -> float:
        return self.baseline / self.ours if self.inverse else self.ours / self.baseline

    @property
    def goal(self) -> str:
        if self.at_least is not None:
            return f">= {self.at_least:g} {'met' if self.ratio >= self.at_least else 'MISSED'}"
        if self.at_most is not None:
            return f"<= {self.at_most:g} {'met' if self.ratio <= self.at_most else 'MISSED'}"
        return ""


def progress(text: str) -> None:
    minutes, seconds = divmod(int(time.monotonic() - STARTED), 60)
    print(f"{minutes}:{seconds:02} {text}", file=sys.stderr, flush=True)


class VoidError(Exception):
    pass


def require(condition: object, what: str) -> None:
    """Raise VoidError unless the condition is true. A figure is valid only if the work was really done."""
    if not condition:
        raise VoidError(what)


def table(rows: Sequence[Row]) -> str:
    lines = [f"{'row':<20}{'ours':>10}{'baseline':>10}  {'unit':<9}{'ratio':>7}  {'goal':<16}baseline is"]
    lines += [
        f"{r.name:<20}{_figure(r.ours):>10}{_figure(r.baseline):>10}  {r.unit:<9}{r.ratio:>7.2f}  "
        f"{r.goal:<16}{r.against}"
        for r in rows
    ]
    return "\n".join(lines)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
