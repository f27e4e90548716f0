"""Reads an event as an ordinary serializer wrote it, and says how that departs from the protocol."""

import re
from contextlib import suppress
from typing import Any

from common.leniency import Departure, Tidier, read_time
from common.times import iso_time
from rounds.feed.acks import Fault
from rounds.feed.framing import Frame
from rounds.games import GAMES

#: A snapshot can have thousands of departures, and its ack should stay short.
MOST_NAMED = 5
_IS_STANDARD_TIME = re.compile(r"[0-9-]{10}T[0-9:]{6}[0-5][0-9]\.[0-9]{3}Z").fullmatch


def tidy(value: object, kind: type) -> tuple[Any, list[Departure]]:
    """Return a copy of an event or heartbeat in the protocol's own form, and what had to change.

    Times stay as they were written, since `schema.parse_time` reads them all.
    """
    if not isinstance(value, dict):
        return value, []
    tidier = Tidier()
    event = tidier.tidy(value, kind)
    _check_time(tidier, event, "ts", "ts")
    if "data" not in tidier.unknown:
        _fill_null(tidier, event, "data", "data", {})
        if isinstance(event.get("data"), dict):
            _tidy_data(tidier, event, event["data"])
    return event, tidier.departures


def looks_tidy(frame: Frame) -> bool:
    """Tell quickly whether an event has none of the departures that `schema.parse_tidy` would let pass."""
    if not isinstance(event := frame.value, dict) or b"null" in frame.body:
        return False
    closes_at = event["data"].get("closesAt") if isinstance(event.get("data"), dict) else None
    return all(_IS_STANDARD_TIME(text) for text in (event.get("ts"), closes_at) if isinstance(text, str))


def warning(departures: list[Departure]) -> Fault | None:
    if not departures:
        return None
    more = [f"and {len(departures) - MOST_NAMED:,} more"] if len(departures) > MOST_NAMED else []
    message = "; ".join([*(each.message for each in departures[:MOST_NAMED]), *more])
    return Fault("NONSTANDARD_VALUE", message, departures[0].path)


def without_spelling(value: object, name: str = "") -> object:
    """Return what is left of an event without its null or empty fields, and with its times in one form."""
    if isinstance(value, dict):
        fields = {key: without_spelling(each, key) for key, each in value.items()}
        return {key: each for key, each in fields.items() if each not in (None, {}, [])}
    if isinstance(value, list):
        return [without_spelling(each) for each in value]
    if isinstance(value, str) and name in ("ts", "closesAt"):
        with suppress(ValueError):
            return iso_time(read_time(value))
    return value


def _tidy_data(tidier: Tidier, event: dict[str, Any], data: dict[str, Any]) -> None:
    holders = {}
    match event.get("type"):
        case "round.open":
            _check_time(tidier, data, "closesAt", "data.closesAt")
        case "round.result" | "round.correct":
            holders = {"data": data}
        case "table.snapshot":
            _check_time(tidier, data, "closesAt", "data.closesAt")
            _fill_null(tidier, data, "history", "data.history", [])
            if isinstance(history := data.get("history"), list):
                holders = {f"data.history.{index}": entry for index, entry in enumerate(history)}
    if isinstance(game := event.get("game"), str) and game in GAMES:
        for path, holder in holders.items():
            if isinstance(holder, dict) and "result" in holder:
                holder["result"] = tidier.tidy(holder["result"], GAMES[game].result_type, f"{path}.result")


def _check_time(tidier: Tidier, fields: dict[str, Any], name: str, path: str) -> None:
    if isinstance(text := fields.get(name), str) and not _IS_STANDARD_TIME(text):
        tidier.note(path, "should be UTC with milliseconds, such as 2026-09-24T03:00:30.000Z")


def _fill_null(tidier: Tidier, fields: dict[str, Any], name: str, path: str, empty: object) -> None:
    """Read a null as empty. Go writes an empty map or slice that way."""
    if name in fields and fields[name] is None:
        fields[name] = empty
        tidier.note(path, f"should be {empty}, not null")
