-- name: lock_wallet_for_bet
SELECT balance, (SELECT source_table_id FROM rounds_round WHERE id = %(round)s)
FROM settlement_wallet
WHERE player_id = %(player)s
{for_update}

-- name: lock_for_bet
-- Runs the statement above and then `locks.for_bet` in one round trip, on PostgreSQL. The functions are called
-- on the subquery's row, so only once the wallet is locked.
SELECT balance, stream_id,
    pg_try_advisory_xact_lock_shared(%(round_key)s), pg_advisory_xact_lock_shared(%(gate_keys)s | stream_id)
FROM ({lock_wallet_for_bet}) wallet (balance, stream_id)

-- name: read_bettor
-- This is a separate statement, because it must see what was committed while we waited for the locks.
-- `open_round`'s columns are null unless it takes bets now. There is a row for each spot staked on so far.
SELECT
    staked.spot, staked.total,
    ({slip}),
    o.status <> 'active', o.sandbox, o.wallet_url <> '',
    p.blocked OR p.blocked_by_staff OR COALESCE(p.excluded_until > %(now)s, FALSE),
    EXISTS (SELECT 1 FROM settlement_limit WHERE player_id = p.id AND amount IS NOT NULL),
    play.checked_at, COALESCE(play.launch_minutes, o.reality_check_minutes), play.own_minutes,
    open_round.terms_id, open_round.number, open_round.key, open_round.cutoff,
    t.code, t.private,
    {access_columns}
FROM settlement_player p
{access_joins}
LEFT JOIN settlement_playsession play ON play.player_id = p.id
LEFT JOIN tables_table t ON t.id = (SELECT table_id FROM rounds_round WHERE id = %(round)s)
LEFT JOIN ({open_round}) open_round ON TRUE
LEFT JOIN ({staked}) staked ON TRUE
WHERE p.id = %(player)s

-- name: slip
SELECT id FROM settlement_slip WHERE key = CAST(%(key)s AS varchar) AND player_id = %(player)s

-- name: open_round
-- The one SQL definition of whether betting is open. `BettingState.why_closed` is the Python one.
SELECT r.terms_id, r.number, r.key, r.cutoff
FROM rounds_round r
JOIN rounds_inbox gate ON gate.source_table_id = r.source_table_id AND gate.open_position = r.open_position
JOIN tables_source s ON s.id = r.source_id
WHERE r.id = %(round)s
    AND r.status = 'betting'
    AND r.cutoff > %(now)s
    AND s.skew_ms <= s.max_skew_ms
    AND (s.heard_at IS NULL OR s.heard_at > %(silent_since)s)
    AND NOT EXISTS (
        SELECT 1 FROM tables_pause p
        WHERE COALESCE(p.table_id, r.table_id) = r.table_id AND COALESCE(p.source_id, r.source_id) = r.source_id
    )

-- name: staked
SELECT spot, CAST(SUM(stake) AS bigint) AS total
FROM settlement_bet
WHERE round_id = %(round)s AND player_id = %(player)s
GROUP BY spot

-- name: add_exposure
INSERT INTO settlement_exposure (round_id, spot, micro_units)
VALUES (%(round)s, %(spot)s, %(micro_units)s)
ON CONFLICT (round_id, spot) DO UPDATE SET micro_units = settlement_exposure.micro_units + excluded.micro_units
RETURNING micro_units

-- name: read_exposure
-- What `add_exposure` would return.
SELECT COALESCE(MAX(micro_units), 0) + %(micro_units)s
FROM settlement_exposure
WHERE round_id = %(round)s AND spot = %(spot)s

-- name: write_slip
-- Runs the next five statements in one round trip, on PostgreSQL. A CTE with a table's name hides that table,
-- so later steps read the rows that were just written, as they do when SQLite runs the five one by one.
WITH settlement_slip AS ({insert_slip}),
    settlement_bet AS ({insert_bets}),
    stakes AS ({insert_stakes}),
    changes AS ({insert_bet_changes}),
    debit AS ({debit_wallet})
SELECT id FROM settlement_bet

-- name: insert_slip
INSERT INTO settlement_slip (player_id, key, fingerprint, round_id, balance_after)
VALUES (%(player)s, %(key)s, %(fingerprint)s, %(round)s, %(balance_after)s)
RETURNING id, player_id, key

-- name: insert_bets
WITH wager (place, spot, stake, held) AS (VALUES {wagers})
INSERT INTO settlement_bet
    (slip_id, player_id, operator_id, currency_id, round_id, spot, stake, held, placed_at, status, refund_reason)
SELECT ({slip}), %(player)s, %(operator)s, %(currency)s, %(round)s, spot, stake, held, %(now)s, 'open', ''
FROM wager
ORDER BY place
RETURNING id, slip_id, player_id, operator_id, currency_id, round_id, held, placed_at

-- name: insert_stakes
INSERT INTO settlement_entry
    (player_id, currency_id, from_account, to_account, amount, balance_after, cause, round_id, bet_id, created_at)
SELECT
    player_id, currency_id, 'wallet', 'in_play', held, %(balance)s - SUM(held) OVER (ORDER BY id),
    'stake', round_id, id, placed_at
FROM settlement_bet
WHERE round_id = %(round)s AND player_id = %(player)s AND slip_id = ({slip})
ORDER BY id

-- name: insert_bet_changes
INSERT INTO settlement_betchange (bet_id, operator_id, refund_reason, at)
SELECT id, operator_id, '', placed_at
FROM settlement_bet
WHERE round_id = %(round)s AND player_id = %(player)s AND slip_id = ({slip})
ORDER BY id

-- name: debit_wallet
UPDATE settlement_wallet
SET balance = CAST(%(balance)s AS bigint) - %(held)s, in_play = in_play + %(held)s
WHERE player_id = %(player)s
