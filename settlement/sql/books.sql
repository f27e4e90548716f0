-- name: read_late_writers
-- PostgreSQL only. The transactions that began before a time, and are booking money that nobody can see yet.
SELECT l.pid
FROM pg_locks l
JOIN pg_stat_activity a ON a.pid = l.pid AND a.datid = l.database
WHERE a.datname = current_database()
    AND l.relation IN (CAST('settlement_entry' AS regclass), CAST('settlement_tally' AS regclass))
    AND l.mode = 'RowExclusiveLock'
    AND l.pid <> pg_backend_pid()
    AND a.xact_start < %(before)s
