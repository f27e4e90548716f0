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

-- name: audit_debits
-- A debit that is still open has neither yet, and must be due for its rollback.
SELECT key, amount, state, staked, given_back
FROM (
    SELECT d.key, d.amount, d.state, d.due_at, COALESCE(r.amount, 0) AS given_back,
        CASE WHEN d.state = 'done' THEN (
            SELECT COALESCE(SUM(b.held), 0) FROM settlement_bet b
            WHERE b.round_id = d.round_id AND b.player_id = d.player_id
                AND b.slip_id = (SELECT id FROM settlement_slip WHERE key = d.slip_key AND player_id = d.player_id)
        ) ELSE 0 END AS staked
    FROM settlement_walletcall d
    LEFT JOIN settlement_walletcall r ON r.debit_id = d.id
    WHERE d.name = 'debit'
) debit
WHERE staked <> CASE state WHEN 'done' THEN amount ELSE 0 END
    OR given_back <> CASE state WHEN 'rolled_back' THEN amount ELSE 0 END
    OR (state = 'unanswered' AND due_at IS NULL)

-- name: audit_credits
SELECT player_id, round_id, finished, credits, credited
FROM (
    SELECT player_id, round_id,
        (SELECT COUNT(returned) FROM settlement_bet WHERE round_id = c.round_id AND player_id = c.player_id) AS finished,
        COUNT(CASE name WHEN 'credit' THEN 1 END) AS credits,
        COALESCE(SUM(CASE name WHEN 'credit' THEN {json_length}(bets) END), 0) AS credited
    FROM settlement_walletcall c
    WHERE name = 'credit' OR (name = 'debit' AND state = 'done')
    GROUP BY player_id, round_id
) played
WHERE finished <> credited OR credits <> CASE finished WHEN 0 THEN 0 ELSE 1 END

-- name: audit_wallet_calls
SELECT player_id, COALESCE(CAST(round_id AS text), 'none'), SUM(called), SUM(booked)
FROM (
    SELECT player_id, round_id, CASE name WHEN 'debit' THEN -amount ELSE amount END AS called, 0 AS booked
    FROM settlement_walletcall WHERE name IN ('credit', 'adjust') OR (name = 'debit' AND state = 'done')
    UNION ALL
    SELECT player_id, round_id, 0, CASE to_account WHEN 'cashier' THEN amount ELSE -amount END
    FROM settlement_entry WHERE cause IN ('deposit', 'withdrawal') AND reference IS NULL
) both_
GROUP BY player_id, round_id
HAVING SUM(called) <> SUM(booked)

-- name: audit_clearing
SELECT w.player_id, w.balance
FROM settlement_wallet w
JOIN settlement_player p ON p.id = w.player_id
WHERE p.operator_id IN ({seamless}) AND w.balance <> 0
