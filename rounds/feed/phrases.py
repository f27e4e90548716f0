"""What is wrong with an event as it arrives. A source gets the English in its ack."""

from common.phrases import Phrase

# Incidents
REJECTED = Phrase("feed.rejected", "%(event)s: %(fault)s.")
REJECTED_AT = Phrase("feed.rejected_at", "%(event)s at %(path)s: %(fault)s.")
EVENT = Phrase("feed.event", "Event %(seq)s")
EVENT_WITHOUT_SEQ = Phrase("feed.event_without_seq", "Event with no seq")
BETTING_STOPPED = Phrase(
    "feed.betting_stopped", "%(why)s, and may show a card of %(round)s. That round's betting was stopped."
)
UNKNOWN_TYPE = Phrase("feed.unknown_type", "Event %(seq)s is of an unknown type")
FOR_EARLIER_ROUND = Phrase("feed.for_earlier_round", "Event %(seq)s is a %(type)s for %(round)s")
REQUEST_REFUSED = Phrase("feed.request_refused", "A request was refused with %(code)s")
NO_TABLE = Phrase("feed.no_table", "An event names no table that can be read")

# Faults
BEHIND = Phrase("feed.behind", "seq %(seq)s is behind lastSeq and is no duplicate")
LATE_OPEN = Phrase("feed.late_open", "the betting window had run out when this arrived")
UNSUPPORTED_VERSION = Phrase("feed.unsupported_version", "only version %(version)s is supported")
TOO_MANY_TABLES = Phrase("feed.too_many_tables", "A source may have at most %(most)s tables")
NO_SUCH_TIME = Phrase("feed.no_such_time", "%(name)s must be a date and time that exists")
PREV_TOO_HIGH = Phrase("feed.prev_too_high", "prev must be less than seq")
GAME_DIFFERS = Phrase("feed.game_differs", "game must be %(game)s, as in the envelope")
NO_SUCH_POSITION = Phrase("feed.no_such_position", "pos must be one of %(positions)s")
ALWAYS_FACE_UP = Phrase("feed.always_face_up", "%(pos)s is always dealt face up")
NO_REVEAL = Phrase("feed.no_reveal", "%(game)s has no reveal")
NO_SUCH_HANDS = Phrase("feed.no_such_hands", "hands must be different ones of %(hands)s")

# Why a body is not JSON
OTHER_ENCODING = Phrase("feed.other_encoding", "it has bytes of another encoding")
WRONG_AFTER = Phrase("feed.wrong_after", "it goes wrong after %(bytes)s bytes")
ENDS_TOO_SOON = Phrase("feed.ends_too_soon", "it ends too soon")
NUMBER_TOO_LARGE = Phrase("feed.number_too_large", "it has a number that is too large")

# What a field must be
TEXT = Phrase("feed.text", "text of %(least)s to %(most)s characters, with no NUL or lone surrogate")
NAME = Phrase("feed.name", "1 to %(most)s of the characters A-Z a-z 0-9 _ . : -")
TIMESTAMP = Phrase("feed.timestamp", "an RFC 3339 time with its zone, such as 2026-09-24T03:00:30.000Z")
HTTPS_URL = Phrase("feed.https_url", "an https:// URL")
