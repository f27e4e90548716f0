"""The back office's fixed settings: its theme, its content security policy and its login throttle."""

from datetime import timedelta

from csp.constants import NONE, SELF, UNSAFE_EVAL, UNSAFE_INLINE
from django.templatetags.static import static
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

UNFOLD = {
    "SITE_TITLE": "Cutcard",
    "SITE_HEADER": "Cutcard",
    "SITE_SUBHEADER": _("Back office"),
    "SITE_SYMBOL": "playing_cards",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "href": lambda request: static("backoffice/kit/icon.svg")}],
    "SHOW_HISTORY": False,  # the staff log is the history
    "SHOW_VIEW_ON_SITE": False,
    "STYLES": [
        lambda request: static("backoffice/kit/components.css"),
        lambda request: static("backoffice/floor/floor.css"),
    ],
    "SCRIPTS": [lambda request: static("backoffice/kit/components.js")],
    "ACCOUNT": {
        "navigation": [{"title": _("Your sign-in"), "link": lambda request: reverse("admin:security")}]
    },
    "SIDEBAR": {"navigation": "cutcard.backoffice.navigation.sidebar"},
    "COLORS": {
        "primary": {
            "50": "#ecfdf5",
            "100": "#d1fae5",
            "200": "#a7f3d0",
            "300": "#6ee7b7",
            "400": "#34d399",
            "500": "#10b981",
            "600": "#04815b",
            "700": "#046c4e",
            "800": "#065f46",
            "900": "#064e3b",
            "950": "#022c22",
        }
    },
}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "script-src": [SELF, UNSAFE_EVAL],  # the theme's Alpine compiles its attributes
        "style-src": [SELF, UNSAFE_INLINE],  # the theme writes its colours into the page
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
SESSION_ENGINE = "common.session_store"
SESSION_COOKIE_AGE = 12 * 60 * 60
OTP_TOTP_ISSUER = "Cutcard"

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# Behind a proxy every address is the proxy's, and a forwarded one is whatever the caller says.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_TEMPLATE = "backoffice/staff/locked_out.html"
