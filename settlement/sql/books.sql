-- name: read_late_writers
-- PostgreSQL only. The transactions that began before a time, and may book money that nobody can see yet.
-- Whatever books money locks a wallet first, and may wait for a stream's advisory lock before that.
SELECT l.pid
FROM pg_locks l
JOIN pg_stat_activity a ON a.pid = l.pid AND a.datid = l.database
WHERE a.datname = current_database()
    AND (l.locktype = 'advisory' OR (l.relation = CAST('settlement_wallet' AS regclass) AND l.mode = 'RowShareLock'))
    AND l.pid <> pg_backend_pid()
    AND a.xact_start < %(before)s
