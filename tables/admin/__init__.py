from tables.admin import incidents, staff_log  # noqa: F401
