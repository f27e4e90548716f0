"""The day's close: each operator's money in each currency, checked against the wallets and the tallies."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from datetime import date, datetime
from typing import Literal, NamedTuple, Self

from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from settlement import sql
from settlement.books import Period
from settlement.models import Currency, Operator

#: Above every id.
NO_ROW = 2**63 - 1


class Check(NamedTuple):
    """One amount from two sources that are kept apart."""

    subject: str
    found: int
    other_source: Literal["wallets", "tallies"]
    expected: int

    @property
    def difference(self) -> int:
        return self.found - self.expected


class Step(NamedTuple):
    """One step of the bridge from the ledger's stakes and returns to the summary's."""

    name: str
    stakes: int = 0
    returns: int = 0

    @property
    def revenue(self) -> int:
        return self.stakes - self.returns


@dataclass(frozen=True)
class Figures:
    """A day's amounts, in minor units."""

    #: From the ledger's running balances.
    opening: int = 0

    #: The day's ledger rows, by cause. The last three go either way, and are what wallets gained.
    deposit: int = 0
    withdrawal: int = 0
    stake: int = 0
    refund: int = 0
    collection: int = 0
    payout: int = 0
    correction: int = 0
    goodwill: int = 0
    adjustment: int = 0

    #: From the bets: what open ones held, and what those settled that day held on top of their stakes.
    open_at_end: int = 0
    held_beyond_stakes: int = 0

    #: From the wallets, at the day's end.
    wallets_balance: int = 0
    wallets_in_play: int = 0

    #: From the tallies.
    summary_bets: int = 0
    summary_stakes: int = 0
    summary_revenue: int = 0
    #: The stakes of settled bets that were voided, less those of refunded bets that were settled after all.
    voided_stakes: int = 0
    #: For the same date in the business time zone, as the Revenue report of all operators counts it.
    business_day_revenue: int = 0

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(sum, zip(*map(astuple, parts), strict=True)))

    @property
    def returns(self) -> int:
        return self.payout + self.refund

    @property
    def corrections(self) -> int:
        return self.correction + self.goodwill

    @property
    def closing(self) -> int:
        transfers, play = self.deposit - self.withdrawal, self.returns - self.stake
        return self.opening + transfers + play + self.corrections + self.adjustment

    @property
    def open_at_start(self) -> int:
        return self.open_at_end - self.stake + self.refund + self.collection

    @property
    def revenue(self) -> int:
        return self.collection - self.payout - self.corrections

    @property
    def summary_returns(self) -> int:
        return self.summary_stakes - self.summary_revenue

    @property
    def bridge(self) -> list[Step]:
        """Return the steps that add up to the summary's stakes, returns and revenue."""
        return [
            Step(_("In the ledger"), self.stake, self.returns),
            Step(_("Corrections and goodwill"), returns=self.corrections),
            Step(_("Open bets at the start"), stakes=self.open_at_start),
            Step(_("Open bets at the end"), stakes=-self.open_at_end),
            Step(pgettext("money moved", "Refunded"), -self.refund, -self.refund),
            Step(_("Held beyond the stake"), -self.held_beyond_stakes, -self.held_beyond_stakes),
            Step(_("Voided after settlement"), -self.voided_stakes, -self.voided_stakes),
        ]

    @property
    def differences(self) -> list[Check]:
        """Make every check, and return those that fail."""
        checks = [
            Check(_("Closing balance"), self.closing, "wallets", self.wallets_balance),
            Check(_("Open bets"), self.open_at_end, "wallets", self.wallets_in_play),
            Check(_("Revenue"), self.revenue, "tallies", self.summary_revenue),
            Check(
                _("Settled stakes"), sum(step.stakes for step in self.bridge), "tallies", self.summary_stakes
            ),
        ]
        return [check for check in checks if check.difference]


class Line(NamedTuple):
    operator: Operator
    currency: Currency
    period: Period
    is_closed: bool
    figures: Figures


@dataclass(frozen=True)
class Section:
    """One currency's lines."""

    currency: Currency
    #: Those that count towards the total.
    live: list[Line]
    sandboxes: list[Line]

    @property
    def total(self) -> Figures:
        return Figures.total(line.figures for line in self.live)


@dataclass(frozen=True)
class DayClose:
    #: By currency and then by operator. An operator with no money and no movement has none.
    lines: list[Line]
    #: The day has ended for every operator asked about, and nothing more can be booked in it.
    is_closed: bool

    @property
    def agrees(self) -> bool:
        return not any(line.figures.differences for line in self.lines)

    @property
    def sections(self) -> list[Section]:
        sections = {line.currency: Section(line.currency, [], []) for line in self.lines}
        for line in self.lines:
            section = sections[line.currency]
            (section.sandboxes if line.operator.sandbox else section.live).append(line)
        return list(sections.values())


def read(
    day: date, operators: Sequence[Operator], *, currency: Currency | None = None, now: datetime
) -> DayClose:
    """Return the close of a date, which for each operator is a day in its own time zone."""
    business_day = Period.of_days(day, day, timezone.get_default_timezone())
    periods = {operator: Period.of_days(day, day, operator.zone) for operator in operators}
    closed = {period: period.is_closed(now) for period in set(periods.values()) or [business_day]}
    figures = _figures(periods, business_day, currency) if periods else {}
    currencies = Currency.objects.order_by("pk")
    lines = [
        Line(operator, each, period, closed[period], figures[operator.pk, each.pk])
        for each in currencies
        for operator, period in periods.items()
        if (operator.pk, each.pk) in figures
    ]
    return DayClose(lines, is_closed=all(closed.values()))


def _figures(
    periods: dict[Operator, Period], business_day: Period, currency: Currency | None
) -> dict[tuple[int, str], Figures]:
    every = [business_day, *periods.values()]
    span = {"earliest": min(each.start for each in every), "latest": max(each.end for each in every)}
    [(first_row,)] = sql.run("find_first_row_since", **span)
    as_stored = connection.ops.adapt_datetimefield_value
    rows = sql.run(
        "read_day_close",
        days=sql.Rows((operator.pk, *map(as_stored, period)) for operator, period in periods.items()),
        currency=currency and currency.pk,
        cut=first_row or NO_ROW,
        business_start=business_day.start,
        business_end=business_day.end,
        **span,
    )
    amounts: dict[tuple[int, str], dict[str, int]] = defaultdict(dict)
    for operator_id, code, name, amount in rows:
        amounts[operator_id, code][name] = int(amount)
    return {key: Figures(**named) for key, named in amounts.items()}
