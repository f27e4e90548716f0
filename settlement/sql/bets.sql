-- name: lock_wallets_for_bets
SELECT w.player_id, w.balance, asked.round, (SELECT source_table_id FROM rounds_round WHERE id = asked.round)
FROM {asked} asked
JOIN settlement_wallet w ON w.player_id = asked.player
{for_update}

-- name: lock_for_bets
-- Runs the statement above and then `locks.for_bet` in one round trip, on PostgreSQL. The functions are called
-- on the subquery's rows, so only once the wallet is locked.
SELECT player_id, balance, stream_id,
    pg_try_advisory_xact_lock_shared(%(round_keys)s | round_id),
    pg_advisory_xact_lock_shared(%(gate_keys)s | stream_id)
FROM ({lock_wallets_for_bets}) wallet (player_id, balance, round_id, stream_id)

-- name: try_lock_for_bets
-- The same, without waiting. A wallet that is locked already has no row. Any other lock that the batch meets
-- would hold up all of its slips, so it gets little time.
SELECT player_id, balance, stream_id,
    pg_try_advisory_xact_lock_shared(%(round_keys)s | round_id),
    pg_try_advisory_xact_lock_shared(%(gate_keys)s | stream_id),
    set_config('lock_timeout', '100ms', TRUE)
FROM ({lock_wallets_for_bets} {skip_locked}) wallet (player_id, balance, round_id, stream_id)

-- name: read_bettors
-- This is a separate statement, because it must see what was committed before we had the locks.
-- `open_round`'s columns are null unless it takes bets now.
WITH asked AS {asked}, open_round AS MATERIALIZED ({open_rounds})
SELECT
    p.id,
    (SELECT id FROM settlement_slip WHERE key = asked.key AND player_id = p.id),
    o.status <> 'active', o.sandbox, o.wallet_url <> '',
    p.blocked OR p.blocked_by_staff OR COALESCE(p.excluded_until > %(now)s, FALSE),
    EXISTS (SELECT 1 FROM settlement_limit WHERE player_id = p.id AND amount IS NOT NULL),
    COALESCE(play.launch_minutes, o.reality_check_minutes), play.own_minutes,
    t.code, t.private,
    open_round.terms_id, open_round.number, open_round.key, open_round.cutoff,
    play.checked_at,
    ({staked}),
    {access_columns}
FROM asked
JOIN settlement_player p ON p.id = asked.player
{access_joins}
LEFT JOIN settlement_playsession play ON play.player_id = p.id
LEFT JOIN tables_table t ON t.id = (SELECT table_id FROM rounds_round WHERE id = asked.round)
LEFT JOIN open_round ON open_round.id = asked.round

-- name: staked
SELECT CAST({json_object_agg}(spot, total) AS text)
FROM (
    SELECT spot, SUM(stake) AS total FROM settlement_bet WHERE round_id = asked.round AND player_id = p.id GROUP BY spot
) spots

-- name: open_round
WITH asked (round) AS (VALUES (%(round)s))
{open_rounds}

-- name: open_rounds
-- The one SQL definition of whether betting is open. `BettingState.why_closed` is the Python one.
SELECT r.id, r.terms_id, r.number, r.key, r.cutoff
FROM rounds_round r
JOIN rounds_inbox gate ON gate.source_table_id = r.source_table_id AND gate.open_position = r.open_position
JOIN tables_source s ON s.id = r.source_id
WHERE r.id IN (SELECT round FROM asked)
    AND r.status = 'betting'
    AND r.cutoff > %(now)s
    AND s.skew_ms <= s.max_skew_ms
    AND (s.heard_at IS NULL OR s.heard_at > %(silent_since)s)
    AND NOT EXISTS (
        SELECT 1 FROM tables_pause p
        WHERE COALESCE(p.table_id, r.table_id) = r.table_id AND COALESCE(p.source_id, r.source_id) = r.source_id
    )

-- name: read_exposure
SELECT spot, micro_units FROM settlement_exposure WHERE round_id = %(round)s

-- name: add_exposure
-- SQLite needs the WHERE, to tell the ON from a join's.
INSERT INTO settlement_exposure (round_id, spot, micro_units)
SELECT round, spot, micro_units FROM {added} added WHERE TRUE
ON CONFLICT (round_id, spot) DO UPDATE SET micro_units = settlement_exposure.micro_units + excluded.micro_units

-- name: write_slips
-- Runs the next five statements in one round trip, on PostgreSQL. A CTE with a table's name hides that table,
-- so later steps read the rows that were just written, as they do when SQLite runs the five one by one.
WITH settlement_slip AS ({insert_slips}),
    settlement_bet AS ({insert_bets}),
    stakes AS ({insert_stakes}),
    changes AS ({insert_bet_changes}),
    debit AS ({debit_wallets})
SELECT id FROM settlement_bet

-- name: insert_slips
INSERT INTO settlement_slip (player_id, key, fingerprint, round_id, balance_after)
SELECT player, key, fingerprint, round, shown_balance FROM {slips} given
RETURNING id, player_id, key

-- name: insert_bets
INSERT INTO settlement_bet
    (slip_id, player_id, operator_id, currency_id, round_id, spot, stake, held, placed_at, status, refund_reason)
SELECT ({slip}), player, operator, currency, round, spot, stake, held, %(now)s, 'open', ''
FROM {bets} given
ORDER BY place
RETURNING id, slip_id, player_id, operator_id, currency_id, round_id, held, placed_at

-- name: insert_stakes
INSERT INTO settlement_entry
    (player_id, currency_id, from_account, to_account, amount, balance_after, cause, round_id, bet_id, created_at)
SELECT
    b.player_id, b.currency_id, 'wallet', 'in_play', b.held,
    given.balance - SUM(b.held) OVER (PARTITION BY b.player_id ORDER BY b.id),
    'stake', b.round_id, b.id, b.placed_at
{new_bets}

-- name: insert_bet_changes
INSERT INTO settlement_betchange (bet_id, operator_id, refund_reason, at)
SELECT b.id, b.operator_id, '', b.placed_at
{new_bets}

-- name: debit_wallets
UPDATE settlement_wallet
SET balance = given.balance - given.held, in_play = in_play + given.held
FROM {slips} given
WHERE player_id = given.player

-- name: slip
SELECT id FROM settlement_slip WHERE player_id = given.player AND key = given.key

-- name: new_bets
FROM {slips} given
CROSS JOIN settlement_bet b
WHERE b.round_id = given.round AND b.player_id = given.player AND b.slip_id = ({slip})
ORDER BY b.id
