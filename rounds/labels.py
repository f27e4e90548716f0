"""Words for the codes in a studio's events."""

from django.utils.translation import pgettext_lazy

TABLE_STATUSES = {
    "open": pgettext_lazy("table status", "open"),
    "paused": pgettext_lazy("table status", "paused"),
    "maintenance": pgettext_lazy("table status", "maintenance"),
    "closed": pgettext_lazy("table status", "closed"),
}
CANCEL_REASONS = {
    "misdeal": pgettext_lazy("why a round was cancelled", "Misdeal"),
    "dealer_error": pgettext_lazy("why a round was cancelled", "Dealer error"),
    "device_error": pgettext_lazy("why a round was cancelled", "Device error"),
    "table_closed": pgettext_lazy("why a round was cancelled", "Table closed"),
    "other": pgettext_lazy("why a round was cancelled", "Other"),
}
