"""Makes a copy of the database safe to run: it is paused, and gives out no id that the original may have.

The functions take a driver's own connection, because they run while Django's is being set up.
"""

import logging
import time
from typing import Any

from common import origin

logger = logging.getLogger(__name__)

#: Operators, players or alerts' receivers keep these tables' ids, as cursors or as keys.
PUBLIC_IDS = (
    *("rounds_round", "settlement_bet", "settlement_betchange", "settlement_dispute", "settlement_entry"),
    *("settlement_operatorkey", "settlement_playercorrection", "settlement_transfer", "tables_incident"),
)
#: A backup cannot know which ids were given out after it, but the clock does: no table keeps up with this.
IDS_A_SECOND = 100_000
#: The start of 2025. Ids that are counted from it stay exact in JavaScript for over 2,000 years.
EPOCH_S = 1_735_689_600

#: A standby that follows its primary has no target, so a new timeline with one is a recovery to the past.
HAS_RECOVERY_TARGET = """EXISTS (
    SELECT FROM pg_settings WHERE name ~ '^recovery_target(_lsn|_name|_time|_xid)?$' AND setting <> ''
)"""


def mark(vendor: str) -> str:
    """Return the script that marks a backup of any release as a copy."""
    return f"""
        {origin.create_table(vendor)};
        INSERT INTO tables_origin VALUES (1, 'backup', '', TRUE, NULL)
        ON CONFLICT (id) DO UPDATE SET place = 'backup', is_paused = TRUE;
    """


def skip_ids(vendor: str) -> list[str]:
    """Return the statements that move new ids past every one that was given out before now."""
    floor = int((time.time() - EPOCH_S) * IDS_A_SECOND)
    names = "VALUES " + ", ".join(f"('{name}')" for name in PUBLIC_IDS)
    if vendor == "postgresql":
        ids = "pg_get_serial_sequence(column1, 'id')"
        there = f"({names}) names WHERE to_regclass(column1) IS NOT NULL"
        return [f"SELECT setval({ids}, GREATEST(nextval({ids}) + {origin.ID_GAP}, {floor})) FROM {there}"]
    unused = f"({names}) WHERE column1 NOT IN (SELECT name FROM sqlite_sequence)"
    return [
        f"INSERT INTO sqlite_sequence SELECT column1, 0 FROM {unused}",
        f"UPDATE sqlite_sequence SET seq = MAX(seq + {origin.ID_GAP}, {floor}) WHERE name IN ({names})",
    ]


def notice(connection: Any, vendor: str) -> None:
    """Settle a database that is not where it last was. Call it before the connection writes anything.

    A promoted standby is not paused, but its ids are skipped too, in case it had fallen behind.
    """
    is_postgres = vendor == "postgresql"
    if is_postgres and connection.execute("SELECT to_regclass('tables_origin')").fetchone() == (None,):
        return
    place, timeline = origin.PLACE[vendor], origin.TIMELINE[vendor]
    is_copy = f"place <> {place} OR {HAS_RECOVERY_TARGET if is_postgres else 'FALSE'}"
    has_moved = f"place <> {place} OR timeline <> {timeline}"
    if not connection.execute(f"SELECT 1 FROM tables_origin WHERE {has_moved}").fetchall():
        return
    # Other connections wait for this row, and then find nothing to do.
    connection.execute("BEGIN; SET LOCAL synchronous_commit = local" if is_postgres else "BEGIN IMMEDIATE")
    changes = f"is_paused = is_paused OR {is_copy}, place = {place}, timeline = {timeline}"
    if connection.execute(f"UPDATE tables_origin SET {changes} WHERE {has_moved}").rowcount:
        logger.info("The database was restored or promoted, so new ids skip ahead.")
        for statement in skip_ids(vendor):
            connection.execute(statement)
    connection.execute("COMMIT")
