-- name: read_writers
-- PostgreSQL only.
-- A transaction takes this lock before it gets an id, and keeps it until its rows are visible.
SELECT virtualtransaction
FROM pg_locks
WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND relation = CAST(%(table)s AS regclass)
    AND mode = 'RowExclusiveLock'
    AND pid IS DISTINCT FROM pg_backend_pid()
