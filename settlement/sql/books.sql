-- name: read_late_writers
-- PostgreSQL only. The transactions that began before a time, and may book money that nobody can see yet.
-- Whatever books money locks a wallet first, and may wait for a stream's advisory lock before that. The top
-- byte of such a lock's key, of which `classid` is the upper half, is its `locks.Kind`.
SELECT l.pid
FROM pg_locks l
JOIN pg_stat_activity a ON a.pid = l.pid AND a.datid = l.database
WHERE a.datname = current_database()
    AND (
        (l.locktype = 'advisory' AND CAST(l.classid AS bigint) >> 24 = %(stream_locks)s)
        OR (l.relation = CAST('settlement_wallet' AS regclass) AND l.mode = 'RowShareLock')
    )
    AND l.pid <> pg_backend_pid()
    AND a.xact_start < %(before)s
