from tables.admin import alerts, incidents, staff_log  # noqa: F401
