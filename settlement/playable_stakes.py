"""Checks that a table's limits leave a stake worth betting, once they are in a currency's minor units."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Min
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from common.errors import Refusal
from rounds import table_settings
from rounds.games import GAMES
from rounds.public_state import limits
from rounds.table_settings import TableTerms
from settlement.bets import MAX_STAKE
from settlement.models import Currency
from tables.models import Table


class Fault(NamedTuple):
    spot: str
    problem: str


def faults(terms: TableTerms, currency: Currency) -> Iterator[Fault]:
    """Yield each offered spot on which the currency has no stake, or whose least stake wins nothing."""
    for name, spot in terms.open_spots(side_bets_closed=False).items():
        least, most = _limits(Fraction(spot.min), Fraction(spot.max), currency.scale)
        if least > most:
            problem = _("the least stake on %(spot)s, %(least)s, is above the most, %(most)s")
        elif math.floor(least * min(terms.rules.pays[name].values())) == 0:
            problem = _("the least stake on %(spot)s, %(least)s, would win nothing once it is rounded down")
        else:
            continue
        label = pgettext("game", GAMES[terms.game].spots[name].label)
        yield Fault(
            name, problem % {"spot": label, "least": currency.format(least), "most": currency.format(most)}
        )


@lru_cache(maxsize=4096)
def any_stake_fits(digest: str, scale: Fraction) -> bool:
    """Tell whether a currency has a stake within some spot's limits, of those spots that can take any."""
    ranges = [_limits(*each, scale) for each in table_settings.for_betting(digest).stakes.values()]
    return not ranges or any(least <= most for least, most in ranges)


def terms_in_use() -> list[tuple[str | None, TableTerms]]:
    """Return the terms that a currency must suit, each with the first table that has them, or None if new."""
    tables = Table.objects.filter(game__in=GAMES).values_list("terms").annotate(first=Min("code"))
    return [
        *((None, table_settings.unbound(game)) for game in GAMES),
        *((code, table_settings.for_betting(digest)) for digest, code in tables.order_by("first")),
    ]


def why_unplayable(currency: Currency, in_use: list[tuple[str | None, TableTerms]]) -> str | None:
    for code, terms in in_use:
        if fault := next(faults(terms, currency), None):
            why = _("At table %(table)s, %(problem)s.") if code else _("At a new table, %(problem)s.")
            return why % {"table": code, "problem": fault.problem}
    return None


def check_currency(currency: Currency) -> None:
    """Refuse a currency that cannot be played at one of the tables, or at a new one."""
    if why := why_unplayable(currency, terms_in_use()):
        advice = _("Change the decimals or the multiplier.")
        raise Refusal("UNPLAYABLE_CURRENCY", f"{why} {advice}", 400)


def check_settings(before: table_settings.Settings, after: table_settings.Settings) -> None:
    """Refuse a change of settings that makes a spot unplayable in a currency. An older fault may stay."""
    if not (isinstance(before, TableTerms) and isinstance(after, TableTerms)):
        return
    for currency in Currency.objects.order_by("code"):
        known = {fault.spot for fault in faults(before, currency)}
        for fault in faults(after, currency):
            if fault.spot not in known:
                raise table_settings.BadSetting(f"{fault.spot}.min", fault.problem)


def _limits(least: Fraction, most: Fraction, scale: Fraction) -> tuple[int, int]:
    in_minor_units = limits(least, most, scale)
    return in_minor_units[0], min(in_minor_units[1], MAX_STAKE)
