"""How many days each kind of record is kept for. With 0, the default, it is kept for ever."""

from cutcard.settings.environment import matching


def _days(name: str, record: str) -> int:
    return int(matching(name, "0", "[0-9]{1,5}", f"days, or 0 to keep every {record}"))


EVENT_RETENTION_DAYS = _days("EVENT_RETENTION_DAYS", "event")
REFUSED_BET_RETENTION_DAYS = _days("REFUSED_BET_RETENTION_DAYS", "refused bet")
NOTICE_RETENTION_DAYS = _days("NOTICE_RETENTION_DAYS", "notice")
CAMERA_MESSAGE_RETENTION_DAYS = _days("CAMERA_MESSAGE_RETENTION_DAYS", "camera message")
