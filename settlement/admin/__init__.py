from settlement.admin import books, disputes, players  # noqa: F401
from settlement.admin import sources  # noqa: F401
