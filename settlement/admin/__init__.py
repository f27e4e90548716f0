from settlement.admin import books, disputes, players  # noqa: F401
