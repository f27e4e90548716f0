"""The portal's theme: the back office's, with a name and a sidebar of its own."""

from cutcard.backoffice import settings as back_office

UNFOLD_PORTAL = back_office.UNFOLD | {
    "SITE_TITLE": "Cutcard for operators",
    "SITE_SUBHEADER": lambda request: getattr(request, "portal_operator", "Operator portal"),
    "SIDEBAR": {"navigation": "cutcard.portal.navigation.sidebar"},
}
