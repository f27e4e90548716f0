"""Log lines: JSON for a collector, plain for a terminal. Both show what a caller passes as `extra`."""

import json
import logging
from datetime import UTC, datetime

# Django attaches the request, and Celery a task's arguments; neither belongs in a log.
NOT_CONTEXT = {*vars(logging.makeLogRecord({})), "message", "asctime", "request", "data", "color_message"}


def context(record: logging.LogRecord) -> dict[str, object]:
    return {name: value for name, value in vars(record).items() if name not in NOT_CONTEXT}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **context(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class PlainFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        pairs = "".join(f" {name}={value!r}" for name, value in context(record).items())
        return f"{self.formatTime(record, '%H:%M:%S')} {record.levelname} {record.message}{pairs}"
