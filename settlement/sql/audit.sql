-- Each check is one statement, so it reads a consistent state and the audit can run during play.

-- name: audit_wallets
SELECT w.player_id, w.balance, COALESCE(rows_.amount, 0)
FROM settlement_wallet w
LEFT JOIN (
    SELECT player_id, SUM(CASE WHEN to_account = 'wallet' THEN amount ELSE -amount END) AS amount
    FROM settlement_entry WHERE 'wallet' IN (from_account, to_account) GROUP BY player_id
) rows_ ON rows_.player_id = w.player_id
WHERE w.balance <> COALESCE(rows_.amount, 0)

-- name: audit_statements
SELECT id, balance_after, running
FROM (
    SELECT id, balance_after,
        COALESCE(LAG(balance_after) OVER (PARTITION BY player_id ORDER BY id), 0)
        + CASE WHEN to_account = 'wallet' THEN amount ELSE -amount END AS running
    FROM settlement_entry WHERE balance_after IS NOT NULL
) rows_
WHERE balance_after <> running

-- name: audit_in_play
SELECT w.player_id, w.in_play, COALESCE(rows_.amount, 0), COALESCE(bets.held, 0)
FROM settlement_wallet w
LEFT JOIN (
    SELECT player_id, SUM(CASE WHEN to_account = 'in_play' THEN amount ELSE -amount END) AS amount
    FROM settlement_entry WHERE 'in_play' IN (from_account, to_account) GROUP BY player_id
) rows_ ON rows_.player_id = w.player_id
LEFT JOIN (
    SELECT player_id, SUM(held) AS held FROM settlement_bet WHERE status = 'open' GROUP BY player_id
) bets ON bets.player_id = w.player_id
WHERE w.in_play <> COALESCE(bets.held, 0) OR COALESCE(rows_.amount, 0) <> COALESCE(bets.held, 0)

-- name: audit_bet_rows
SELECT b.id, COALESCE(b.returned, 0) - b.held, COALESCE(rows_.amount, 0)
FROM settlement_bet b
LEFT JOIN (
    SELECT bet_id, player_id, SUM(CASE WHEN to_account = 'wallet' THEN amount ELSE -amount END) AS amount
    FROM settlement_entry WHERE bet_id IS NOT NULL AND 'wallet' IN (from_account, to_account)
    GROUP BY bet_id, player_id
) rows_ ON rows_.bet_id = b.id AND rows_.player_id = b.player_id
WHERE COALESCE(b.returned, 0) - b.held <> COALESCE(rows_.amount, 0)

-- name: audit_bet_changes
SELECT b.id
FROM settlement_bet b
LEFT JOIN (SELECT bet_id, MAX(id) AS id FROM settlement_betchange GROUP BY bet_id) latest ON latest.bet_id = b.id
LEFT JOIN settlement_betchange c ON c.operator_id = b.operator_id AND c.id = latest.id
WHERE c.id IS NULL OR c.refund_reason <> b.refund_reason OR COALESCE(c.returned, -1) <> COALESCE(b.returned, -1)

-- name: audit_links
SELECT 'Ledger row', e.id
FROM settlement_entry e
LEFT JOIN settlement_player p ON p.id = e.player_id AND p.currency_id = e.currency_id
LEFT JOIN settlement_bet b ON b.id = e.bet_id AND b.player_id = e.player_id AND b.round_id = e.round_id
WHERE p.id IS NULL OR (b.id IS NULL AND e.cause IN ('stake', 'refund', 'collection', 'payout', 'correction'))
UNION ALL
SELECT 'Bet', b.id
FROM settlement_bet b
LEFT JOIN settlement_player p ON p.id = b.player_id AND p.currency_id = b.currency_id AND p.operator_id = b.operator_id
LEFT JOIN settlement_slip s ON s.id = b.slip_id AND s.player_id = b.player_id
LEFT JOIN rounds_round r ON r.id = b.round_id
WHERE p.id IS NULL OR s.id IS NULL OR r.id IS NULL

-- name: audit_revenue
SELECT currency_id, SUM(tallied), SUM(booked)
FROM (
    SELECT currency_id, revenue AS tallied, 0 AS booked FROM settlement_tally
    UNION ALL
    SELECT currency_id, 0, CASE WHEN to_account = 'house' THEN amount ELSE -amount END
    FROM settlement_entry WHERE 'house' IN (from_account, to_account) AND cause <> 'adjustment'
) both_
GROUP BY currency_id
HAVING SUM(tallied) <> SUM(booked)
