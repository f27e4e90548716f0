"""Builds the URL of a round's video."""

from urllib.parse import quote

from rounds.models import Round
from tables import external_urls


def url(round_: Round) -> str | None:
    """Return the source's replay URL, filled in for this round, or None if the source has none."""
    address = round_.source.replay_url
    values = (round_.source_table.name, round_.shoe.key, round_.number, round_.key or "")
    for name, value in zip(external_urls.REPLAY_FIELDS, values, strict=True):
        address = address.replace(name, quote(str(value), safe=""))
    return address if external_urls.is_http_url(address) else None
