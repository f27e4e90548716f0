"""Why a request cannot be read. A refused slip is stored with the reason, for staff."""

from common.phrases import Phrase

NO_KEY = Phrase(
    "request.no_key", "The Idempotency-Key header is required: 1 to 255 printable ASCII characters."
)
TOO_LARGE = Phrase("request.too_large", "The body may be at most 64 KiB.")
WRONG_TYPE = Phrase("request.wrong_type", "Content-Type must be application/json.")
TOO_DEEP = Phrase("request.too_deep", "The body is nested too deeply.")
NOT_JSON = Phrase("request.not_json", "The body is not JSON in UTF-8: %(error)s.")
WRONG_SHAPE = Phrase("request.wrong_shape", "%(fault)s.")
SPOT = Phrase("request.spot", "the name of one of the table's spots")
NOT_MINOR_UNITS = Phrase(
    "request.not_minor_units",
    "%(path)s must be an integer of minor units, with no decimal point or exponent.",
)
OTHER_CURRENCY = Phrase(
    "request.other_currency", "%(path)s does not name this player's currency, which is %(currency)s."
)
ONLY_BETS = Phrase("request.only_bets", "This call only places bets")
FLAG_IS_FALSE = Phrase("request.flag_is_false", "%(rule)s, but %(path)s is false.")
FIELD_CONTRADICTS = Phrase("request.field_contradicts", "%(rule)s, but %(path)s says %(word)s.")
