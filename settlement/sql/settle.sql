-- name: is_changing
b.round_id = %(round)s AND (b.returned IS NULL OR {due} <> b.returned OR {reason} <> b.refund_reason)

-- name: changes
-- `change` is each bet that has not yet returned what it should, and `movement` is what that means for wallets.
WITH change AS NOT MATERIALIZED (
    SELECT b.*, {reason} AS reason, {due} AS due, {due} - COALESCE(b.returned, 0) AS amount
    FROM settlement_bet b
    WHERE {is_changing}
),
-- Without clawback, the house pays a player's net loss. Goodwill paid earlier is deducted from a gain.
goodwill AS (
    SELECT net.player_id, net.operator_id, net.currency_id,
        CASE WHEN net.amount < 0 THEN CASE WHEN %(clawback)s THEN 0 ELSE -net.amount END
            WHEN net.amount < given.amount THEN -net.amount
            ELSE -COALESCE(given.amount, 0) END AS amount
    FROM (
        SELECT player_id, operator_id, currency_id, SUM(amount) AS amount
        FROM change GROUP BY player_id, operator_id, currency_id
    ) net
    LEFT JOIN (
        SELECT player_id, SUM(CASE WHEN to_account = 'wallet' THEN amount ELSE -amount END) AS amount
        FROM settlement_entry WHERE round_id = %(round)s AND cause = 'goodwill' GROUP BY player_id
    ) given ON given.player_id = net.player_id
    WHERE {with_goodwill}
),
movement AS (
    SELECT player_id, operator_id, currency_id, id AS bet_id, amount,
        CASE WHEN returned IS NULL THEN held ELSE 0 END AS released,
        ABS(due - COALESCE(returned, held)) AS moved,
        CASE WHEN returned IS NOT NULL THEN 'correction' WHEN reason = '' THEN 'payout' ELSE 'refund' END AS cause
    FROM change
    UNION ALL
    -- With the same types on both sides, PostgreSQL works out only the columns that a statement reads.
    SELECT player_id, operator_id, currency_id, CAST(NULL AS bigint), CAST(amount AS bigint),
        CAST(0 AS bigint), CAST(0 AS bigint), CAST('goodwill' AS text)
    FROM goodwill WHERE {with_goodwill} AND amount <> 0
)

-- name: lock_wallets
WITH wanted (id) AS (VALUES {rounds})
SELECT COUNT(*) FROM (
    SELECT 1 FROM settlement_wallet
    WHERE player_id {is_one_of} (SELECT player_id FROM settlement_bet WHERE round_id IN (SELECT id FROM wanted)))
    ORDER BY player_id
    {for_update}
) locked

-- name: note_corrections
{changes}
INSERT INTO settlement_playercorrection (player_id, round_id, amount, goodwill, at, seen)
SELECT m.player_id, %(round)s,
    SUM(CASE WHEN m.cause = 'correction' THEN m.amount ELSE 0 END),
    SUM(CASE WHEN m.cause = 'goodwill' THEN m.amount ELSE 0 END),
    %(now)s, FALSE
FROM movement m
JOIN settlement_player p ON p.id = m.player_id AND p.erased_at IS NULL
WHERE m.amount <> 0
GROUP BY m.player_id

-- name: tally
{changes}
INSERT INTO settlement_tally
    (round_id, operator_id, currency_id, spot, is_correction, bets, staked, revenue, top_win, booked_at)
SELECT %(round)s, operator_id, currency_id, spot, %(is_correction)s, bets, staked, revenue, top_win, %(now)s
FROM (
    SELECT operator_id, currency_id, spot, SUM(counted) AS bets, SUM(counted * stake) AS staked,
        SUM(COALESCE(returned, held) - due) AS revenue, MAX(CASE WHEN due > held THEN due - held ELSE 0 END) AS top_win
    FROM (
        SELECT *,
            CASE WHEN reason = '' THEN 1 ELSE 0 END
            - CASE WHEN returned IS NOT NULL AND refund_reason = '' THEN 1 ELSE 0 END AS counted
        FROM change
    ) counted
    GROUP BY spot, operator_id, currency_id
    UNION ALL
    SELECT operator_id, currency_id, '', 0, 0, -SUM(amount), 0 FROM goodwill GROUP BY operator_id, currency_id
) sums
WHERE bets <> 0 OR staked <> 0 OR revenue <> 0

-- name: move_wallets
{changes}
UPDATE settlement_wallet
SET balance = balance + net.amount, in_play = in_play - net.released
FROM (
    SELECT player_id, CAST(SUM(amount) AS bigint) AS amount, CAST(SUM(released) AS bigint) AS released
    FROM movement
    GROUP BY player_id
    ORDER BY player_id
) net
WHERE settlement_wallet.player_id = net.player_id AND (net.amount <> 0 OR net.released <> 0)

-- name: post_collections
INSERT INTO settlement_entry
    (player_id, currency_id, from_account, to_account, amount, cause, round_id, bet_id, created_at)
SELECT b.player_id, b.currency_id, 'in_play', 'house', b.held, 'collection', %(round)s, b.id, %(now)s
FROM settlement_bet b
WHERE b.round_id = %(round)s AND b.returned IS NULL AND {reason} = ''

-- name: post_movements
-- The wallets are already updated, so each row's balance is the wallet's balance minus the later rows.
-- Credits go first, so that no debit shows a balance lower than the final one.
{changes}
INSERT INTO settlement_entry
    (player_id, currency_id, from_account, to_account, amount, balance_after, cause, round_id, bet_id, created_at)
SELECT
    m.player_id, m.currency_id,
    CASE WHEN m.amount < 0 THEN 'wallet' WHEN m.cause = 'refund' THEN 'in_play' ELSE 'house' END,
    CASE WHEN m.amount < 0 THEN 'house' ELSE 'wallet' END,
    ABS(m.amount),
    w.balance - COALESCE(SUM(m.amount) OVER (
        PARTITION BY m.player_id ORDER BY m.amount DESC, m.bet_id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING
    ), 0),
    m.cause, %(round)s, m.bet_id, %(now)s
FROM movement m
JOIN settlement_wallet w ON w.player_id = m.player_id
WHERE m.amount <> 0
ORDER BY m.player_id, m.amount DESC, m.bet_id

-- name: record_changes
INSERT INTO settlement_betchange (bet_id, operator_id, returned, refund_reason, at)
SELECT b.id, b.operator_id, {due}, {reason}, %(now)s
FROM settlement_bet b
WHERE {is_changing}

-- name: finish_bets
-- This must run last, because `change` is empty after it.
UPDATE settlement_bet AS b
SET returned = {due}, refund_reason = {reason}, status = {status}
WHERE {is_changing}

-- name: by_player
{changes},
by_player AS (
    SELECT m.player_id, m.currency_id, w.balance,
        CAST(SUM(m.amount) AS bigint) AS amount,
        CAST(SUM(m.moved) AS bigint) AS moved,
        CAST(SUM(CASE WHEN m.cause = 'goodwill' THEN m.amount ELSE 0 END) AS bigint) AS goodwill,
        CASE WHEN SUM(m.amount) < 0 AND w.balance + SUM(m.amount) < 0 AND m.operator_id NOT IN ({seamless})
            THEN 1 ELSE 0 END AS overdrawn,
        CASE WHEN SUM(m.amount) < 0 AND m.operator_id IN ({seamless}) THEN 1 ELSE 0 END AS unseen
    FROM movement m
    JOIN settlement_wallet w ON w.player_id = m.player_id
    GROUP BY m.player_id, m.operator_id, m.currency_id, w.balance
    HAVING SUM(m.amount) <> 0 OR SUM(m.moved) <> 0
)

-- name: preview_totals
{by_player}
SELECT currency_id, COUNT(*), CAST(SUM(moved) AS bigint), CAST(SUM(amount) AS bigint),
    CAST(SUM(goodwill) AS bigint), SUM(overdrawn), CAST(SUM(CASE WHEN amount < 0 THEN -amount ELSE 0 END) AS bigint),
    SUM(unseen)
FROM by_player
GROUP BY currency_id
ORDER BY currency_id

-- name: preview_players
{by_player}
SELECT player_id, amount, goodwill, balance + amount
FROM by_player
ORDER BY overdrawn DESC, moved DESC, player_id
LIMIT %(limit)s
