"""The portal's theme: the back office's, with a name and a sidebar of its own."""

from django.utils.translation import gettext_lazy as _

from cutcard.backoffice import settings as back_office

UNFOLD_PORTAL = back_office.UNFOLD | {
    "SITE_TITLE": _("Cutcard for operators"),
    "SITE_SUBHEADER": lambda request: getattr(request, "portal_operator", _("Operator portal")),
    "SIDEBAR": {"navigation": "cutcard.portal.navigation.sidebar"},
}
