"""Opens the table page's content security policy to its tables' streams and dealers' photos."""

from collections.abc import Iterator

from rounds import public_state
from settlement.models import Operator
from settlement.table_access import Access
from tables.external_urls import origin_of
from tables.models import Table

#: The directive under which the page loads each protocol that it plays.
DIRECTIVES = {"whep": "connect-src", "hls": "media-src"}
#: In characters. A proxy may allow a response 4 KiB of headers, and one table's nine origins always fit.
MAX_ORIGIN, MAX_ORIGINS = 128, 1500


def origins(operator: Operator | None, *, first: str = "") -> dict[str, list[str]]:
    """Return the origins to allow, by directive. A page that names no operator gets the public tables'.

    If there are too many, those of the table whose code is `first` are kept. The page asks for that when it
    misses one, so no studio can crowd another out.
    """
    access = Access.of_operator(operator) if operator else Access(all_tables=True)
    tables = sorted(access.every_table(), key=lambda table: table.code != first)
    allowed: dict[str, list[str]] = {}
    room = MAX_ORIGINS
    for directive, origin in dict.fromkeys(pair for table in tables for pair in _wanted(table)):
        room -= len(origin) + 1
        if room < 0:
            break
        allowed.setdefault(directive, []).append(origin)
    return allowed


def _wanted(table: Table) -> Iterator[tuple[str, str]]:
    if not (shown := public_state.last_shown(table)):
        return
    urls = [(DIRECTIVES.get(feed.protocol), feed.url) for feed in shown.video]
    for directive, url in [*urls, ("img-src", shown.dealer.photo_url if shown.dealer else None)]:
        if directive and (origin := origin_of(url or "")) and len(origin) <= MAX_ORIGIN:
            yield directive, origin
