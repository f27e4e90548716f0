from rounds.admin import source_tables, tables  # noqa: F401
