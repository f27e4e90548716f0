"""Adds, changes and deletes an operator's limit sets. Each change is logged under the operator."""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import partial
from itertools import starmap

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from common import formats, locks, names
from common.errors import Refusal
from rounds import public_state, table_settings
from rounds.games import GAMES
from settlement import setting_values
from settlement.bets import MAX_STAKE
from settlement.models import Currency, LimitSet, Operator, Player
from settlement.table_access import Access
from settlement.table_limits import MOST_CHIPS, StakeLimits
from tables.models import Table
from tables.staff_actions import Action
from tables.staff_log import Act

Values = Mapping[str, object]

FIELDS = ("min", "max", "chips", "default", "name")
NAME = re.compile(r"[\w -]{1,64}")


def find(operator: Operator, currency: Currency, name: str) -> LimitSet | None:
    """Return the set with this name, whatever its case."""
    sets = operator.limit_sets.filter(currency=currency)
    return next((each for each in sets if names.folded(each.name) == names.folded(name)), None)


@transaction.atomic
def add(operator: Operator, currency: Currency, typed: Values, *, act: Act) -> LimitSet:
    """Add a set from typed values, named as in FIELDS. Amounts are in the currency's whole units."""
    locks.staff_edit()  # which also keeps the currency's decimals as they are
    if missing := [name for name in ("name", "min", "max") if name not in typed]:
        raise ValidationError(dict.fromkeys(missing, "A new limit set needs this."))
    limit_set = LimitSet(operator=operator, currency_id=currency.pk)
    _save(limit_set, typed, act)
    _log("add limit set", limit_set, {}, as_typed(limit_set), act)
    return limit_set


@transaction.atomic
def change(limit_set: LimitSet, typed: Values, *, act: Act) -> None:
    """Change the values that are given, which are typed as for `add`."""
    stored = _lock(limit_set)
    before = as_typed(stored)
    _save(stored, typed, act)
    _log("change limit set", stored, before, as_typed(stored), act)
    limit_set.refresh_from_db()


@transaction.atomic
def delete(limit_set: LimitSet, *, act: Act) -> None:
    stored = _lock(limit_set)
    if why := why_kept(stored):
        raise Refusal("LIMIT_SET_IN_USE", why)
    _players(stored).update(limit_set=None)  # only erased ones, whom the operator can no longer name
    _log("delete limit set", stored, as_typed(stored), {}, act)
    stored.delete()


def why_kept(limit_set: LimitSet) -> str | None:
    """Say why a set cannot be deleted, if players have been given it."""
    count = _players(limit_set).filter(erased_at=None).count()
    if not count:
        return None
    return ngettext(
        "%(count)s player has the limit set %(name)s. "
        "The operator must give them another before it can be deleted.",
        "%(count)s players have the limit set %(name)s. "
        "The operator must give them another before it can be deleted.",
        count,
    ) % {"count": formats.number(count), "name": limit_set}


def tables_without_a_spot(operator: Operator, sets: Iterable[LimitSet]) -> dict[LimitSet, list[str]]:
    """Return, for each set, the codes of the operator's tables at which it leaves nothing to bet on."""
    access = Access.of_operator(operator)
    bound = Table.objects.filter(game__in=GAMES).exclude(source_table=None).order_by("code")
    tables = bound.values_list("code", "private", "terms")
    terms = {code: digest for code, private, digest in tables if access.may_see(code, private)}
    found = {}
    for limit_set in sets:
        shut = {digest for digest in set(terms.values()) if _leaves_no_spot(limit_set, digest)}
        found[limit_set] = [code for code, digest in terms.items() if digest in shut]
    return found


def as_typed(limit_set: LimitSet) -> dict[str, object]:
    """Return a set's values as `change` takes them."""

    def whole(minor_units: int) -> str:
        return setting_values.plain(limit_set.currency.to_major_units(minor_units))

    return {
        "name": limit_set.name,
        "min": whole(limit_set.min),
        "max": whole(limit_set.max),
        "chips": ", ".join(map(whole, limit_set.chips)),
        "default": limit_set.is_default,
    }


def _leaves_no_spot(limit_set: LimitSet, digest: str) -> bool:
    limits = StakeLimits(limit_set.currency.scale, limit_set.min, limit_set.max)
    spots = table_settings.for_betting(digest).open_spots(side_bets_closed=False).values()
    own = (public_state.limits(Fraction(spot.min), Fraction(spot.max), limits.scale) for spot in spots)
    return all(least > most for least, most in starmap(limits.narrow, own))


def _players(limit_set: LimitSet) -> QuerySet[Player]:
    return limit_set.players.filter(operator=limit_set.operator_id)  # which has an index


def _lock(limit_set: LimitSet) -> LimitSet:
    """Return the set as it is stored. No player can be given it until the transaction ends."""
    locks.staff_edit()
    if stored := LimitSet.objects.select_for_update(no_key=True).filter(pk=limit_set.pk).first():
        return stored
    raise Refusal("NOT_FOUND", _("The limit set %(name)s has been deleted.") % {"name": limit_set}, 404)


def _save(limit_set: LimitSet, typed: Values, act: Act) -> None:
    currency = limit_set.currency
    parsers: dict[str, setting_values.Parser] = {
        "name": partial(_name, limit_set),
        "min": partial(_amount, currency),
        "max": partial(_amount, currency),
        "chips": partial(_chips, currency),
        "default": setting_values.switch,
    }
    for name, value in setting_values.parse_each(typed, parsers).items():
        setattr(limit_set, "is_default" if name == "default" else name, value)

    for name, amount in (("min", limit_set.min), ("chips", max(limit_set.chips, default=0))):
        if amount > limit_set.max:
            amounts = {"amount": currency.format(amount), "most": currency.format(limit_set.max)}
            raise ValidationError({name: _("%(amount)s is above the most stake, %(most)s.") % amounts})
    defaults = limit_set.operator.limit_sets.filter(currency=currency, is_default=True)
    if limit_set.is_default and (old := defaults.exclude(pk=limit_set.pk).first()):
        change(old, {"default": False}, act=act)
    limit_set.save()


def _name(limit_set: LimitSet, text: str) -> str:
    if not NAME.fullmatch(text):
        raise ValidationError(_("Use up to 64 letters, digits, spaces, _ and -."))
    twin = find(limit_set.operator, limit_set.currency, text)
    if twin and twin.pk != limit_set.pk:
        raise ValidationError(_("The limit set %(name)s already exists.") % {"name": twin})
    return text


def _amount(currency: Currency, text: str) -> int:
    whole = setting_values.number(text, places=currency.decimals, most=currency.to_major_units(MAX_STAKE))
    if not whole:
        raise ValidationError(
            _("“%(text)s” is too little. The smallest amount is %(amount)s.")
            % {"text": text, "amount": currency.format(1)}
        )
    return int(whole.scaleb(currency.decimals))


def _chips(currency: Currency, text: str) -> list[int]:
    if setting_values.is_none(text):
        return []
    text = setting_values.with_commas(text)
    # Where spaces part the chips, a comma with no space is inside one, and `number` judges it.
    typed = re.split(r" ?[,;] | " if " " in text else "[,;]", text.strip(",; "))
    if any(re.match("0[0-9]", each) for each in typed):
        raise ValidationError(
            _("In “%(text)s”, a comma parts the chips. Write a thousand as 1000.") % {"text": text}
        )
    chips = sorted({_amount(currency, each) for each in typed})
    if len(chips) > MOST_CHIPS:
        raise ValidationError(
            _("A table has room for %(most)s chips, and these are %(count)s.")
            % {"most": MOST_CHIPS, "count": len(chips)}
        )
    return chips


def _log(action: Action, limit_set: LimitSet, before: Values, after: Values, act: Act) -> None:
    """Log the values that differ, under the names that `cutcard setoperator` takes."""

    def differing(values: Values, others: Values) -> Values:
        prefix = f"limit_set.{limit_set.currency_id}.{limit_set.name}"
        return {f"{prefix}.{name}": value for name, value in values.items() if value != others.get(name)}

    if before != after:
        act.log(action, limit_set.operator, before=differing(before, after), after=differing(after, before))
