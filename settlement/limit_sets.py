"""Adds, changes and deletes an operator's limit sets. Each change is logged under the operator."""

import re
from collections.abc import Mapping
from functools import partial

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from common import locks, names
from common.errors import Refusal
from settlement import setting_values
from settlement.bets import MAX_STAKE
from settlement.models import Currency, LimitSet, Operator, Player
from tables.staff_log import Act

Values = Mapping[str, object]

MOST_CHIPS = 6
FIELDS = ("min", "max", "chips", "default", "name")
NAME = re.compile(r"[\w -]{1,64}")


def find(operator: Operator, currency: Currency, name: str) -> LimitSet | None:
    """Return the set with this name, whatever its case."""
    sets = operator.limit_sets.filter(currency=currency)
    return next((each for each in sets if names.folded(each.name) == names.folded(name)), None)


@transaction.atomic
def add(operator: Operator, currency: Currency, typed: Values, *, act: Act) -> LimitSet:
    """Add a set from typed values, named as in FIELDS. Amounts are in the currency's whole units."""
    _lock(operator.pk, currency.pk)
    if missing := [name for name in ("name", "min", "max") if name not in typed]:
        raise ValidationError(dict.fromkeys(missing, "A new limit set needs this."))
    limit_set = LimitSet(operator=operator, currency_id=currency.pk)
    _save(limit_set, typed, act)
    _log("add limit set", limit_set, {}, as_typed(limit_set), act)
    return limit_set


@transaction.atomic
def change(limit_set: LimitSet, typed: Values, *, act: Act) -> None:
    """Change the values that are given, which are typed as for `add`."""
    stored = _lock_one(limit_set)
    before = as_typed(stored)
    _save(stored, typed, act)
    _log("change limit set", stored, before, as_typed(stored), act)
    limit_set.refresh_from_db()


@transaction.atomic
def delete(limit_set: LimitSet, *, act: Act) -> None:
    stored = _lock_one(limit_set)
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
    who = "1 player has" if count == 1 else f"{count:,} players have"
    return f"{who} the limit set {limit_set}. The operator must give them another before it can be deleted."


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


def _players(limit_set: LimitSet) -> QuerySet[Player]:
    return limit_set.players.filter(operator=limit_set.operator_id)  # which has an index


def _lock(operator_id: int, currency_id: str) -> dict[int, LimitSet]:
    """Lock an operator's sets in one currency, in the same order as giving one to a player does."""
    locks.staff_edit()  # this also keeps the currency's decimals as they are
    sets = LimitSet.objects.filter(operator=operator_id, currency=currency_id).order_by("name")
    return {each.pk: each for each in sets.select_for_update(no_key=True)}


def _lock_one(limit_set: LimitSet) -> LimitSet:
    if stored := _lock(limit_set.operator_id, limit_set.currency_id).get(limit_set.pk):
        return stored
    raise Refusal("NOT_FOUND", f"The limit set {limit_set} has been deleted.", 404)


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
            most = currency.format(limit_set.max)
            raise ValidationError({name: f"{currency.format(amount)} is above the most stake, {most}."})
    defaults = limit_set.operator.limit_sets.filter(currency=currency, is_default=True)
    if limit_set.is_default and (old := defaults.exclude(pk=limit_set.pk).first()):
        change(old, {"default": False}, act=act)
    limit_set.save()


def _name(limit_set: LimitSet, text: str) -> str:
    if not NAME.fullmatch(text):
        raise ValidationError("Use up to 64 letters, digits, spaces, _ and -.")
    twin = find(limit_set.operator, limit_set.currency, text)
    if twin and twin.pk != limit_set.pk:
        raise ValidationError(f"The limit set {twin} already exists.")
    return text


def _amount(currency: Currency, text: str) -> int:
    whole = setting_values.number(text, places=currency.decimals, most=currency.to_major_units(MAX_STAKE))
    if not whole:
        raise ValidationError(f"“{text}” is too little. The smallest amount is {currency.format(1)}.")
    return int(whole.scaleb(currency.decimals))


def _chips(currency: Currency, text: str) -> list[int]:
    if setting_values.is_none(text):
        return []
    # Where spaces part the chips, a comma with no space is inside one, and `number` judges it.
    typed = re.split(r" ?[,;] | " if " " in text else "[,;]", text.strip(",; "))
    chips = sorted({_amount(currency, each) for each in typed})
    if len(chips) > MOST_CHIPS:
        raise ValidationError(f"A table has room for {MOST_CHIPS} chips, and these are {len(chips)}.")
    return chips


def _log(action: str, limit_set: LimitSet, before: Values, after: Values, act: Act) -> None:
    """Log the values that differ, under the names that `cutcard setoperator` takes."""

    def news(values: Values, others: Values) -> Values:
        prefix = f"limit_set.{limit_set.currency_id}.{limit_set.name}"
        return {f"{prefix}.{name}": value for name, value in values.items() if value != others.get(name)}

    if before != after:
        act.log(action, limit_set.operator, before=news(before, after), after=news(after, before))
