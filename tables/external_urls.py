"""Checks URLs that come from outside. Only an http or https URL is ever linked to or called."""

import re

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from common.formats import listed

REPLAY_FIELDS = ("{table}", "{shoe}", "{round}", "{roundKey}")


def is_http_url(address: str) -> bool:
    return bool(re.fullmatch(r"https?://[^\s/]\S*", address, re.IGNORECASE))


def validate_replay_url(template: str) -> None:
    if not is_http_url(template):
        raise ValidationError(_("Give an http:// or https:// address, with no spaces."))
    if re.search("[{}]", re.sub("|".join(map(re.escape, REPLAY_FIELDS)), "", template)):
        raise ValidationError(
            _("Only these can be filled in: %(fields)s.") % {"fields": listed(REPLAY_FIELDS)}
        )
