from rounds.admin import source_tables, tables  # noqa: F401
from rounds.admin import rounds  # noqa: F401
