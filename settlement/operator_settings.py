"""Changes an operator's settings by name. The back office and `cutcard setoperator` both come here."""

import re
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from functools import partial

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from common import locks, names
from rounds.games import GAMES
from settlement import limit_sets, operators, play_sessions, setting_values
from settlement.models import Currency, Operator
from settlement.setting_values import optional, tidy
from tables.models import Table
from tables.staff_log import Act

MAX_CREDIT_LIMIT = 10**12
MAX_WALLET_TIMEOUT_S = 10
SHARE = re.compile(r"(?P<percent>.*?) ?%? ?(?P<currency>(?<=[ %])\w+|(?<=[0-9])[A-Za-z]{3,})?")
LIMIT_SET = re.compile(r"limit[_ -]set\.(?P<currency>[^.]*)\.(?P<name>[^.]*)(\.(?P<field>[^.]*))?", re.I)


@transaction.atomic
def configure(operator: Operator, changes: Mapping[str, object], *, act: Act) -> str | None:
    """Make all of the changes or none, and raise ValidationError, by name, for those that are wrong.

    Values are read as text. Names are those of PARSERS, or such as `limit_set.EUR.vip.min`. If the operator
    becomes seamless, return its signing secret.
    """
    locks.staff_edit()
    own: dict[str, object] = {}
    sets: dict[tuple[str, str], dict[str, object]] = defaultdict(dict)
    spelling: dict[str, str] = {}
    for typed_name, value in changes.items():
        if (name := _plain_name(typed_name)) in PARSERS:
            own[name] = value
            continue
        match = LIMIT_SET.fullmatch(tidy(typed_name))
        if not match or (field := _plain_name(match["field"] or "")) not in ("", *limit_sets.FIELDS):
            known = ", ".join([*PARSERS, f"limit_set.CURRENCY.NAME.{{{','.join(limit_sets.FIELDS)}}}"])
            raise ValidationError({tidy(typed_name): f"No such setting. An operator has: {known}."})
        set_name = spelling.setdefault(names.folded(match["name"]), match["name"].strip())
        sets[match["currency"].strip().upper(), set_name][field] = value

    secret = _configure_operator(operator, own, act)
    _configure_limit_sets(operator, sets, act)
    return secret


def _plain_name(typed: str) -> str:
    return re.sub("[ -]", "_", tidy(typed).lower())


def _configure_operator(operator: Operator, typed: Mapping[str, object], act: Act) -> str | None:
    values = setting_values.parse_each(typed, PARSERS)
    if "tables" in values:
        values["all_tables"], values["tables"] = values["tables"]
    if values.get("revenue_share"):
        values["revenue_share"], named = values["revenue_share"]
        if named and values.setdefault("billing_currency", named) != named:
            fault = _("It names %(currency)s, which is not the billing currency.") % {"currency": named}
            raise ValidationError({"revenue_share": fault})
        if "billing_currency" not in values:
            values["billing_currency"] = _billing_currency_of(operator)
    if "wallet_timeout" in values:
        values["wallet_timeout_ms"] = values.pop("wallet_timeout")
    return operators.change(operator, values, act=act)


def _billing_currency_of(operator: Operator) -> Currency:
    """Return the operator's billing currency or, if there is no choice, the only currency."""
    if stored := Operator.objects.get(pk=operator.pk).billing_currency:
        return stored
    currencies = list(Currency.objects.order_by("code"))
    if len(currencies) != 1:
        codes = ", ".join(map(str, currencies))
        advice = f"Add --set billing_currency=CODE, one of {codes}."
        raise ValidationError({"revenue_share": f"It needs a billing currency. {advice}"})
    return currencies[0]


def _configure_limit_sets(
    operator: Operator, sets: Mapping[tuple[str, str], Mapping[str, object]], act: Act
) -> None:
    made_default: dict[str, str] = {}
    for (code, name), typed in sets.items():
        try:
            _configure_limit_set(operator, setting_values.currency(code), name, typed, act)
            wants_default = setting_values.switch(tidy(typed.get("default", False)))
            if wants_default and made_default.setdefault(code, name) != name:
                raise ValidationError({"default": f"Only one can be, and {made_default[code]} is too."})
        except ValidationError as error:
            prefix = f"limit_set.{code}.{name}"
            faults = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
            raise ValidationError(
                {f"{prefix}.{field}" if field else prefix: texts for field, texts in faults.items()}
            ) from None


def _configure_limit_set(
    operator: Operator, currency: Currency, name: str, typed: Mapping[str, object], act: Act
) -> None:
    """Add or change a set. A value for the set as a whole, under the empty name, deletes it."""
    limit_set = limit_sets.find(operator, currency, name)
    if "" not in typed:
        if limit_set:
            limit_sets.change(limit_set, typed, act=act)
        else:
            limit_sets.add(operator, currency, {"name": name, **typed}, act=act)
    elif len(typed) > 1 or tidy(typed[""]).lower() != "none":
        raise ValidationError("Either write none to delete it, or set its .min, .max, .chips and .default.")
    elif limit_set:
        limit_sets.delete(limit_set, act=act)
    else:
        known = ", ".join(map(str, operator.limit_sets.order_by("currency", "name"))) or "none"
        raise ValidationError(f"No such limit set. {operator} has {known}.")


def _status(text: str) -> str:
    if text.lower() not in Operator.Status.values:
        raise ValidationError(f"Write active or suspended, not “{text}”.")
    return text.lower()


def _tables(text: str) -> tuple[bool, list[str]]:
    """Return whether the operator has every public table, and the codes that are listed."""
    typed = text.replace(",", " ").split()
    if not typed:
        raise ValidationError("Write all, none, or the tables' codes.")
    if text.lower() == "none":
        return False, []
    games = dict(Table.objects.values_list("code", "game"))
    by_folded = {names.folded(code): code for code in games}
    listed = (each for each in typed if each.lower() != "all")
    codes = sorted({each if each in games else by_folded.get(names.folded(each), each) for each in listed})
    if unknown := [code for code in codes if code not in games]:
        raise ValidationError(f"No table has the code {' or '.join(unknown)}.")
    if watched := [code for code in codes if games[code] not in GAMES]:
        raise ValidationError(f"{watched[0]} takes no online bets.")
    return "all" in map(str.lower, typed), codes


def _share(text: str) -> tuple[Decimal, Currency | None]:
    """Return the percentage, and the billing currency if one follows it."""
    match = SHARE.fullmatch(setting_values.half_width(text))
    assert match  # every part is optional
    percent = setting_values.number(match["percent"], places=4, most=100)
    return percent, setting_values.currency(match["currency"]) if match["currency"] else None


def _timeout_ms(text: str) -> int:
    seconds = setting_values.number(text.removesuffix("s").strip(), places=2, most=MAX_WALLET_TIMEOUT_S)
    if seconds < Decimal("0.1"):
        raise ValidationError(_("A wallet needs at least 0.1 seconds."))
    return int(seconds * 1000)


def _minutes(text: str) -> int:
    text = setting_values.half_width(text)
    if not re.fullmatch("[0-9]{1,4}", text) or not 1 <= int(text) <= play_sessions.MAX_MINUTES:
        values = {"most": play_sessions.MAX_MINUTES, "text": text}
        raise ValidationError(_("Write whole minutes from 1 to %(most)s, or none, not “%(text)s”.") % values)
    return int(text)


PARSERS: dict[str, setting_values.Parser] = {
    "status": _status,
    "tables": _tables,
    "origins": setting_values.origins,
    "time_zone": setting_values.time_zone,
    "sandbox": setting_values.switch,
    "credit_limit": optional(partial(setting_values.number, places=2, most=MAX_CREDIT_LIMIT)),
    "revenue_share": optional(_share),
    "billing_currency": optional(setting_values.currency),
    "reality_check_minutes": optional(_minutes),
    "wallet_url": setting_values.wallet_url,
    "wallet_timeout": _timeout_ms,
}
