"""An operator's bill for a month: a draft that follows the books, until finance issues it.

Arithmetic is exact, and there are two roundings: of each currency's converted revenue, and of the share of
their sum. Both go to the billing currency's minor unit, and a half goes away from zero.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import groupby

import msgspec
from django.db import transaction
from django.db.models import Min, QuerySet
from django.utils import translation
from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from common import formats, locks
from common.errors import Refusal
from settlement import books
from settlement.books import ControlTotal, Period
from settlement.models import Currency, ExchangeRate, MonthlyStatement, Operator, Tally
from settlement.models.monthly_statements import Figures, Line, Section
from tables.staff_log import Act

NUMBER = re.compile("S(2[0-9]{3})(0[1-9]|1[0-2])-([1-9][0-9]{0,17})")

#: An operator's id, and the first day of a month.
Key = tuple[int, date]


def month_before(month: date) -> date:
    return (month - timedelta(days=1)).replace(day=1)


def month_after(month: date) -> date:
    return (month + timedelta(days=31)).replace(day=1)


def current_month(operator: Operator, now: datetime) -> date:
    return now.astimezone(operator.zone).date().replace(day=1)


def find(operator: Operator, month: date, *, now: datetime) -> MonthlyStatement | None:
    """Return the issued statement or the draft. A sandbox has no draft, nor has a month that is to come."""
    return next(iter(for_month([operator], month, now=now)), None)


def find_by_number(number: str, among: QuerySet[Operator], *, now: datetime) -> MonthlyStatement | None:
    if not (parts := NUMBER.fullmatch(number)):
        return None
    year, month, operator_id = map(int, parts.groups())
    operator = among.filter(pk=operator_id).first()
    return find(operator, date(year, month, 1), now=now) if operator else None


def for_month(operators: Sequence[Operator], month: date, *, now: datetime) -> list[MonthlyStatement]:
    return _statements(operators, [month], now)


def for_operator(operator: Operator, *, now: datetime) -> list[MonthlyStatement]:
    """Return its statements from the month of its first bet, newest first."""
    began = Tally.objects.filter(operator=operator).aggregate(at=Min("booked_at"))["at"] or now
    first = current_month(operator, began)
    if issued := operator.monthly_statements.order_by("month").first():
        # It may have been issued in another time zone, in which the first bet fell in the month before.
        first = min(first, month_before(issued.month) if began < issued.figures.start else issued.month)
    months = [current_month(operator, now)]
    while months[-1] > first:
        months.append(month_before(months[-1]))
    return _statements([operator], months, now)


def missing(statement: MonthlyStatement) -> str:
    """Name what has to be entered before a draft has an amount due, if anything."""
    figures = statement.figures
    if figures.share is None or figures.billing_code is None:
        return _("a revenue share")
    codes = [section.code for section in figures.sections if section.converted is None]
    return _("a rate for %(currencies)s") % {"currencies": get_text_list(codes, _("and"))} if codes else ""


def earlier_rates(statement: MonthlyStatement) -> dict[str, ExchangeRate]:
    """Return the operator's last rate before this month for each currency, into the same billing one."""
    rates = statement.operator.exchange_rates.filter(
        month__lt=statement.month, billing_currency=statement.figures.billing_code
    )
    return {rate.currency_id: rate for rate in rates.order_by("month")}


@transaction.atomic
def set_rates(shown: MonthlyStatement, rates: Mapping[str, Decimal | None], *, act: Act) -> None:
    """Save rates into the draft's billing currency, by currency code. None removes one."""
    draft = _lock_draft(shown, act.now)
    billing = shown.figures.billing_code
    if billing is None:
        raise Refusal(
            "NO_BILLING_CURRENCY",
            _("%(operator)s has no billing currency to convert into.") % {"operator": draft.operator},
        )
    pair = {"operator": draft.operator, "month": draft.month, "billing_currency_id": billing}
    saved = ExchangeRate.objects.filter(**pair, currency__in=rates)
    before = {rate.currency_id: str(rate) for rate in saved}
    saved.delete()
    created = ExchangeRate.objects.bulk_create(
        ExchangeRate(**pair, currency_id=code, rate=f"{rate:f}")
        for code, rate in rates.items()
        if rate is not None
    )
    act.log("set rates", draft, before=before, after={rate.currency_id: str(rate) for rate in created})


def check_issuable(draft: MonthlyStatement, now: datetime) -> None:
    """Raise a Refusal that says why a draft cannot be issued yet, if it cannot."""
    if not Period(draft.figures.start, draft.figures.end).is_closed(now):
        raise Refusal(
            "MONTH_OPEN",
            _("%(month)s is still open. It closes a few minutes after its end in %(zone)s.")
            % {"month": formats.month(draft.month), "zone": draft.figures.time_zone},
        )
    if needs := missing(draft):
        raise Refusal("STATEMENT_INCOMPLETE", _("This statement needs %(needs)s.") % {"needs": needs})


@transaction.atomic
def issue(shown: MonthlyStatement, *, act: Act) -> MonthlyStatement:
    """Store a draft for good, provided that it still says what `shown` does."""
    # Figures are final only if they are read after the month is known to be closed.
    check_issuable(shown, act.now)
    statement = _lock_draft(shown, act.now)
    figures = statement.figures
    if figures != shown.figures:
        raise Refusal("STATEMENT_CHANGED", _("This statement has just changed. Check it again."))
    statement.issued_at = act.now
    statement.save(force_insert=True)
    with translation.override(None):
        act.log("issue statement", statement, after={"amount due": figures.amount_due_text})
    return statement


def _lock_draft(shown: MonthlyStatement, now: datetime) -> MonthlyStatement:
    """Read a draft afresh. Until the commit, nobody else can issue it or its neighbours, or set its rates."""
    locks.staff_edit()
    operator = Operator.objects.get(pk=shown.operator_id)
    statement = find(operator, shown.month, now=now)
    if statement is None:
        why = (
            _("%(operator)s has no statement for %(month)s: it is a sandbox.")
            if operator.sandbox
            else _("%(operator)s has no statement for %(month)s: that month has not begun.")
        )
        raise Refusal("NO_STATEMENT", why % {"operator": operator, "month": formats.month(shown.month)})
    if not statement.is_draft:
        raise Refusal(
            "ALREADY_ISSUED",
            _("The statement of %(statement)s is already issued, and cannot change.")
            % {"statement": statement},
        )
    return statement


def _statements(
    operators: Sequence[Operator], months: Sequence[date], now: datetime
) -> list[MonthlyStatement]:
    """Return the statements that these operators have for these months, in a fixed number of queries."""
    nearby = (month_before(min(months)), month_after(max(months)))
    stored = MonthlyStatement.objects.filter(operator__in=operators, month__range=nearby)
    found = {(each.operator_id, each.month): each for each in stored.select_related("operator")}
    periods = {
        (operator, month): _period(operator, month, found)
        for operator in operators
        for month in months
        if (operator.pk, month) not in found
        and not operator.sandbox
        and month <= current_month(operator, now)
    }
    totals = books.control_totals_of_each(
        [(operator, period) for (operator, _month), period in periods.items()]
    )
    currencies = Currency.objects.in_bulk()
    rates = _rates(operators, months)
    for ((operator, month), period), its_totals in zip(periods.items(), totals, strict=True):
        figures = _figures(operator, period, its_totals, rates[operator.pk, month], currencies)
        found[operator.pk, month] = MonthlyStatement(
            number=MonthlyStatement.number_of(operator, month),
            operator=operator,
            month=month,
            content=msgspec.to_builtins(figures),
        )
    wanted = ((operator.pk, month) for operator in operators for month in months)
    return [found[key] for key in wanted if key in found]


def _period(operator: Operator, month: date, issued: Mapping[Key, MonthlyStatement]) -> Period:
    """Return the month's bounds. They meet its issued neighbours', even if the time zone has changed."""
    start, end = Period.of_days(month, month_after(month) - timedelta(days=1), operator.zone)
    before = issued.get((operator.pk, month_before(month)))
    after = issued.get((operator.pk, month_after(month)))
    return Period(before.figures.end if before else start, after.figures.start if after else end)


def _rates(operators: Sequence[Operator], months: Sequence[date]) -> dict[Key, dict[str, Decimal]]:
    """Return the saved rates into each operator's present billing currency."""
    billing = {operator.pk: operator.billing_currency_id for operator in operators}
    rates: dict[Key, dict[str, Decimal]] = defaultdict(dict)
    for each in ExchangeRate.objects.filter(operator__in=operators, month__in=months):
        if each.billing_currency_id == billing[each.operator_id]:
            rates[each.operator_id, each.month][each.currency_id] = Decimal(each.rate)
    return rates


def _figures(
    operator: Operator,
    period: Period,
    totals: Iterable[ControlTotal],
    rates: Mapping[str, Decimal],
    currencies: Mapping[str, Currency],
) -> Figures:
    billing = currencies[operator.billing_currency_id] if operator.billing_currency_id else None
    sections = [
        _section(currencies[code], its_totals, rates.get(code), billing)
        for code, its_totals in groupby(totals, lambda total: total.currency)
    ]
    converted = [section.converted for section in sections if section.converted is not None]
    revenue = sum(converted) if billing and len(converted) == len(sections) else None
    share = None if operator.revenue_share is None else Decimal(operator.revenue_share).normalize()
    return Figures(
        operator=operator.name,
        time_zone=operator.zone.key,
        start=period.start.astimezone(operator.zone),
        end=period.end.astimezone(operator.zone),
        sections=sections,
        billing_code=billing.code if billing else None,
        billing_decimals=billing.decimals if billing else 0,
        share=share,
        revenue=revenue,
        amount_due=None if revenue is None or share is None else _round(revenue * Fraction(share) / 100),
    )


def _section(
    currency: Currency, totals: Iterable[ControlTotal], rate: Decimal | None, billing: Currency | None
) -> Section:
    lines = [Line(each.game, each.bets, each.staked, each.returned, each.revenue) for each in totals]
    section = Section(currency.code, currency.decimals, lines, Decimal(1) if currency == billing else rate)
    if billing and (section.rate is not None or section.revenue == 0):
        shift = Fraction(10) ** (billing.decimals - currency.decimals)
        section.converted = _round(section.revenue * Fraction(section.rate or 0) * shift)
    return section


def _round(amount: Fraction) -> int:
    """Round a half away from zero, as a spreadsheet's ROUND does."""
    whole = int(abs(amount) + Fraction(1, 2))
    return whole if amount >= 0 else -whole
