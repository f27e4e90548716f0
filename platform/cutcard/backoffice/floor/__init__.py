"""The table admins' pages: the board, tables, sources, rounds, incidents and alerts."""
