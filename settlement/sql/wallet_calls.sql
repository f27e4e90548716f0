-- name: seamless
SELECT id FROM settlement_operator WHERE wallet_url <> ''

-- name: lock_operators_wallets
SELECT COUNT(*) FROM (
    SELECT 1 FROM settlement_wallet
    WHERE player_id IN (SELECT id FROM settlement_player WHERE operator_id = %(operator)s)
    ORDER BY player_id
    {for_update}
) locked

-- name: read_payers
SELECT t.id, p.external_id, t.session, debit.id, debit.fingerprint
FROM {asked} asked
JOIN settlement_playertoken t ON t.id = asked.token
JOIN settlement_player p ON p.id = t.player_id
LEFT JOIN settlement_walletcall debit
    ON debit.player_id = p.id AND debit.slip_key = asked.key AND debit.due_at IS NOT NULL

-- name: insert_debits
INSERT INTO settlement_walletcall (
    key, name, operator_id, player_id, round_id, amount, bets, reason, slip_key, fingerprint, created_at,
    state, try_count, due_at, is_sending
)
SELECT id, 'debit', %(operator)s, player, round, amount, CAST(bets AS {json_type}), '', key, fingerprint, %(now)s,
    'unanswered', 1, %(due_at)s, FALSE
FROM {debits} given
RETURNING player_id, id

-- name: take_debits
WITH debits AS ({end_taken_debits}), entries AS ({post_taken_debits}) {remember_taken_balances}

-- name: end_taken_debits
UPDATE settlement_walletcall SET state = 'done', ended_at = %(now)s, due_at = NULL
WHERE id IN (SELECT call FROM {taken} given)

-- name: post_taken_debits
INSERT INTO settlement_entry
    (player_id, currency_id, from_account, to_account, amount, balance_after, cause, round_id, created_at)
SELECT player, currency, 'cashier', 'wallet', amount, wallet_after, 'deposit', round, %(now)s FROM {taken} given

-- name: remember_taken_balances
INSERT INTO settlement_reportedbalance (player_id, amount, at)
SELECT player, reported, %(now)s FROM {taken} given WHERE TRUE ORDER BY player
{unless_later}

-- name: end_debit
-- The state is tested, and not `ended_at`, so that a kept plan never scans an index of all the open calls.
UPDATE settlement_walletcall SET state = %(state)s, refusal = %(refusal)s, ended_at = %(now)s, due_at = NULL
WHERE id = %(call)s AND state = 'unanswered'
RETURNING key

-- name: insert_rollback
INSERT INTO settlement_walletcall (
    key, name, operator_id, player_id, round_id, amount, debit_id, reason, fingerprint, created_at,
    state, try_count, due_at, is_sending
)
SELECT %(id)s, 'rollback', operator_id, player_id, round_id, amount, id, '', '', ended_at,
    'unanswered', 0, ended_at, FALSE
FROM settlement_walletcall
WHERE id = %(call)s

-- name: try_lock_wallet
SELECT 1 FROM settlement_wallet WHERE player_id = %(player)s {for_update} {skip_locked}

-- name: remember_balances
INSERT INTO settlement_reportedbalance (player_id, amount, at) VALUES {words}
{unless_later}

-- name: unless_later
ON CONFLICT (player_id) DO UPDATE SET amount = excluded.amount, at = excluded.at
WHERE excluded.at >= settlement_reportedbalance.at

-- name: seamless_bettors
SELECT player_id FROM settlement_bet WHERE round_id = %(round)s AND operator_id IN ({seamless})

-- name: has_seamless_bets
-- Sorted in the index's order, so that the planner uses the index and does not scan the table.
{seamless_bettors} AND EXISTS ({seamless}) ORDER BY player_id LIMIT 1

-- name: write_calls
-- Settlement has just moved these wallets from zero, so each balance is what its call carries.
-- A call's id follows from the one before it, as `calls.id_from` explains.
INSERT INTO settlement_walletcall (
    key, name, operator_id, player_id, round_id, amount, bets, reason, fingerprint, created_at,
    state, try_count, due_at, is_sending
)
SELECT
    MD5(COALESCE((
        SELECT key FROM settlement_walletcall
        WHERE player_id = owed.player_id AND round_id = %(round)s
            AND (name IN ('credit', 'adjust') OR (name = 'debit' AND state = 'done'))
        ORDER BY id + 0 DESC
        LIMIT 1
    ), %(new_id)s || owed.player_id) || ':' || w.balance),
    CASE WHEN finished_before = 0 THEN 'credit' ELSE 'adjust' END,
    owed.operator_id, owed.player_id, %(round)s, w.balance, owed.bets,
    CASE WHEN finished_before = 0 THEN '' WHEN %(unpriced)s = 'cancelled' THEN 'void' ELSE 'correction' END,
    '', %(now)s, 'unanswered', 0, %(now)s, FALSE
FROM (
    SELECT b.player_id, b.operator_id, COUNT(b.returned) AS finished_before,
        {json_agg}({json_object}(
            'id', b.id, 'spot', b.spot, 'stake', b.stake, 'held', b.held,
            'status', {status}, 'returned', {due}, 'refund_reason', NULLIF({reason}, '')
        )) AS bets
    FROM settlement_bet b
    WHERE {is_changing} AND b.operator_id IN ({seamless})
    GROUP BY b.player_id, b.operator_id
) owed
JOIN settlement_wallet w ON w.player_id = owed.player_id
WHERE finished_before = 0 OR w.balance <> 0
ORDER BY owed.player_id

-- name: post_calls
INSERT INTO settlement_entry
    (player_id, currency_id, from_account, to_account, amount, balance_after, cause, round_id, created_at)
SELECT w.player_id, p.currency_id,
    CASE WHEN w.balance > 0 THEN 'wallet' ELSE 'cashier' END,
    CASE WHEN w.balance > 0 THEN 'cashier' ELSE 'wallet' END,
    ABS(w.balance), 0,
    CASE WHEN w.balance > 0 THEN 'withdrawal' ELSE 'deposit' END,
    %(round)s, %(now)s
FROM settlement_wallet w
JOIN settlement_player p ON p.id = w.player_id
WHERE w.balance <> 0 AND w.player_id IN ({seamless_bettors})
ORDER BY w.player_id

-- name: clear_wallets
UPDATE settlement_wallet SET balance = 0 WHERE balance <> 0 AND player_id IN ({seamless_bettors})
