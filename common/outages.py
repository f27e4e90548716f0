"""The warning that every process logs when the database is unavailable."""

from logging import Logger


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def log_outage(logger: Logger, error: Exception) -> None:
    logger.warning("The database is unavailable: %s", first_line(error))
