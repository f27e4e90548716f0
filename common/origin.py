"""The SQL for the one row in which a database says where it belongs: see `tables.models.Origin`.

A restore writes that row together with the data, before any migration. So the table's shape can never change.
"""

CREATE = """
CREATE TABLE IF NOT EXISTS tables_origin (
    id integer PRIMARY KEY,
    place text NOT NULL,
    timeline text NOT NULL,
    is_paused boolean NOT NULL,
    resumed_at {time} NULL
)
"""
#: Where the database is now. A standby has its primary's place, and a dump's tables get a new one.
PLACE = {
    "postgresql": "(pg_control_system()).system_identifier || '/' || 'tables_origin'::regclass::oid",
    "sqlite": "''",
}
#: It changes when a standby is promoted, and when a recovery from archived logs ends.
TIMELINE = {"postgresql": "left(pg_walfile_name(pg_current_wal_lsn()), 8)", "sqlite": "''"}
#: A restore leaves at least this many ids unused. A failed transaction leaves far fewer.
ID_GAP = 100_000


def create_table(vendor: str) -> str:
    return CREATE.format(time="timestamptz" if vendor == "postgresql" else "datetime")
