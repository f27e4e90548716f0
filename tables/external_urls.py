"""Checks URLs that come from outside. Only an http or https URL is ever linked to or called."""

import re

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from common.formats import listed

REPLAY_FIELDS = ("{table}", "{shoe}", "{round}", "{roundKey}")
#: The start of a URL whose host is a plain name or an IPv4 address, and so is safe in a header.
PLAIN_ORIGIN = re.compile(
    r"(https?)://([a-z0-9-]+(?:\.[a-z0-9-]+)*)(?::([0-9]{1,5}))?(?=[/?#]|\Z)", re.IGNORECASE | re.ASCII
)
DEFAULT_PORTS = {"http": 80, "https": 443}


def is_http_url(address: str) -> bool:
    return bool(re.fullmatch(r"https?://[^\s/]\S*", address, re.IGNORECASE))


def origin_of(address: str) -> str | None:
    """Return a URL's origin as a browser writes it, or None unless it is a plain http or https one."""
    if not (found := PLAIN_ORIGIN.match(address)):
        return None
    scheme, host = found[1].lower(), found[2].lower()
    port = int(found[3] or DEFAULT_PORTS[scheme])
    return f"{scheme}://{host}" if port == DEFAULT_PORTS[scheme] else f"{scheme}://{host}:{port}"


def validate_replay_url(template: str) -> None:
    if not is_http_url(template):
        raise ValidationError(_("Give an http:// or https:// address, with no spaces."))
    if re.search("[{}]", re.sub("|".join(map(re.escape, REPLAY_FIELDS)), "", template)):
        raise ValidationError(
            _("Only these can be filled in: %(fields)s.") % {"fields": listed(REPLAY_FIELDS)}
        )
