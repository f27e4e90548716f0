-- Each check is one statement, so it reads a consistent state and the audit can run during play.
-- None reads more than its step names: a range of new rows, some rounds, or a range of wallets.
-- `+ 0` keeps the database from choosing that column's index, which would lead it through older rows.

-- name: audit_last_ids
-- The order is that of `audit_steps.TABLES`. The feed's ids are indexed only by operator.
SELECT
    (SELECT MAX(id) FROM settlement_entry),
    (SELECT MAX(id) FROM settlement_bet),
    (SELECT MAX((SELECT MAX(id) FROM settlement_betchange WHERE operator_id = o.id)) FROM settlement_operator o),
    (SELECT MAX(id) FROM settlement_tally),
    (SELECT MAX(id) FROM settlement_walletcall),
    (SELECT MAX(id) FROM rounds_revision),
    (SELECT MAX(id) FROM settlement_correction),
    (SELECT MAX(id) FROM rounds_round)

-- name: audit_next_ids
SELECT
    (SELECT MIN(id) FROM settlement_entry WHERE id > %(entry)s),
    (SELECT MIN(id) FROM settlement_bet WHERE id > %(bet)s),
    (SELECT MIN((SELECT MIN(id) FROM settlement_betchange WHERE operator_id = o.id AND id > %(betchange)s))
        FROM settlement_operator o),
    (SELECT MIN(id) FROM settlement_tally WHERE id > %(tally)s),
    (SELECT MIN(id) FROM settlement_walletcall WHERE id > %(walletcall)s),
    (SELECT MIN(id) FROM rounds_revision WHERE id > %(revision)s),
    (SELECT MIN(id) FROM settlement_correction WHERE id > %(correction)s)

-- name: rounds_in_play
SELECT id FROM rounds_round WHERE revision_id IS NULL AND open_position IS NOT NULL

-- name: audit_unfinished
-- What can change without adding a row.
SELECT 'round', id FROM ({rounds_in_play}) r
UNION ALL
SELECT 'debit', id FROM settlement_walletcall WHERE ended_at IS NULL AND name = 'debit'

-- name: new_entries
SELECT * FROM settlement_entry WHERE id > %(entry)s AND id <= %(last_entry)s

-- name: new_calls
SELECT * FROM settlement_walletcall WHERE id > %(walletcall)s AND id <= %(last_walletcall)s

-- name: is_clearing
cause IN ('deposit', 'withdrawal') AND reference IS NULL

-- name: audit_changed_rounds
-- The rounds that new rows name, but for those whose first turn is yet to come. A new bet names its own round.
SELECT round_id
FROM (
    SELECT DISTINCT round_id FROM ({new_entries}) e
    UNION SELECT DISTINCT round_id FROM ({new_calls}) c
    UNION SELECT DISTINCT round_id FROM settlement_bet WHERE id > %(bet)s AND id <= %(last_bet)s
    UNION SELECT DISTINCT round_id FROM settlement_tally WHERE id > %(tally)s AND id <= %(last_tally)s
    UNION SELECT round_id FROM rounds_revision WHERE id > %(revision)s AND id <= %(last_revision)s
    UNION SELECT round_id FROM settlement_correction WHERE id > %(correction)s AND id <= %(last_correction)s
    UNION SELECT DISTINCT (SELECT round_id FROM settlement_bet WHERE id = c.bet_id) FROM settlement_betchange c
        WHERE %(round)s > 0 AND operator_id IN (SELECT id FROM settlement_operator)
            AND id > %(betchange)s AND id <= %(last_betchange)s AND bet_id + 0 <= %(bet)s
) named
WHERE round_id + 0 IS NOT NULL
    AND (round_id + 0 <= %(round)s OR (SELECT id FROM rounds_round WHERE id = named.round_id) IS NULL)

-- name: audit_statements
-- A player's first new row follows from their last older one. That is found by a range, as with
-- `player_id = ...` the database may walk down the whole ledger for an idle player.
SELECT id, balance_after, running
FROM (
    SELECT id, balance_after, change + COALESCE(earlier, (
        SELECT balance_after FROM settlement_entry
        WHERE player_id >= e.player_id AND player_id <= e.player_id AND (player_id, id) < (e.player_id, e.id)
            AND balance_after IS NOT NULL
        ORDER BY player_id DESC, id DESC
        LIMIT 1
    ), 0) AS running
    FROM (
        SELECT id, player_id, balance_after, CASE WHEN to_account = 'wallet' THEN amount ELSE -amount END AS change,
            LAG(balance_after) OVER (PARTITION BY player_id + 0 ORDER BY id) AS earlier
        FROM ({new_entries}) e WHERE 'wallet' IN (from_account, to_account)
    ) e
) rows_
WHERE balance_after <> running

-- name: audit_row_links
-- A row with no round is in no round's checks, so it may only be a transfer or an adjustment.
SELECT 'Ledger row', e.id
FROM ({new_entries}) e
LEFT JOIN settlement_player p ON p.id = e.player_id AND p.currency_id = e.currency_id
WHERE p.id IS NULL OR (e.round_id IS NULL AND (
    e.bet_id IS NOT NULL OR e.cause NOT IN ('deposit', 'withdrawal', 'adjustment')
    OR 'in_play' IN (from_account, to_account) OR ('house' IN (from_account, to_account) AND e.cause <> 'adjustment')
))
UNION ALL
SELECT 'Wallet call', c.id
FROM ({new_calls}) c
WHERE (name = 'credit' OR (name = 'adjust' AND round_id IS NOT NULL))
    AND (SELECT 1 FROM settlement_bet WHERE round_id = c.round_id AND player_id = c.player_id LIMIT 1) IS NULL

-- name: audit_debits
-- A debit that is still open has neither yet, and must be due for its rollback.
SELECT key, amount, state, staked, given_back
FROM (
    SELECT d.key, d.amount, d.state, d.due_at,
        COALESCE((SELECT amount FROM settlement_walletcall WHERE debit_id = d.id), 0) AS given_back,
        CASE WHEN d.state = 'done' THEN (
            SELECT COALESCE(SUM(b.held), 0) FROM settlement_bet b
            WHERE b.round_id = d.round_id AND b.player_id = d.player_id
                AND b.slip_id = (SELECT id FROM settlement_slip WHERE key = d.slip_key AND player_id = d.player_id)
        ) ELSE 0 END AS staked
    FROM (
        {new_calls}
        UNION ALL
        SELECT * FROM settlement_walletcall WHERE id + 0 <= %(walletcall)s AND id IN (
            SELECT debit_id FROM ({new_calls}) c WHERE name = 'rollback'
            UNION SELECT id FROM settlement_walletcall WHERE id IN {debits}
        )
    ) d
    WHERE d.name = 'debit'
) debit
WHERE staked <> CASE state WHEN 'done' THEN amount ELSE 0 END
    OR given_back <> CASE state WHEN 'rolled_back' THEN amount ELSE 0 END
    OR (state = 'unanswered' AND due_at IS NULL)

-- name: audit_adjustment_calls
SELECT player_id, 'none', called, booked
FROM (
    SELECT player_id,
        (SELECT COALESCE(SUM(amount), 0) FROM settlement_walletcall
            WHERE player_id = p.player_id AND round_id IS NULL AND name = 'adjust') AS called,
        (SELECT COALESCE(SUM(CASE to_account WHEN 'cashier' THEN amount ELSE -amount END), 0) FROM settlement_entry
            WHERE player_id = p.player_id AND balance_after IS NOT NULL AND round_id + 0 IS NULL AND {is_clearing}
        ) AS booked
    FROM (
        SELECT player_id FROM ({new_calls}) c WHERE round_id + 0 IS NULL
        UNION SELECT player_id FROM ({new_entries}) e WHERE round_id + 0 IS NULL AND {is_clearing}
    ) p
) sums
WHERE called <> booked

-- name: audit_bet_spans
SELECT round_id, MIN(id), MAX(id) FROM settlement_bet WHERE round_id IN {rounds} GROUP BY round_id

-- name: their_bets
SELECT * FROM settlement_bet WHERE round_id IN {rounds}

-- name: their_entries
SELECT * FROM settlement_entry WHERE round_id IN {rounds}

-- name: their_calls
-- Calls are indexed by player. One for a player with no bet on its round is found among the new rows.
SELECT c.*
FROM (SELECT DISTINCT player_id, round_id FROM ({their_bets}) b) bettor
JOIN settlement_walletcall c ON c.player_id = bettor.player_id AND c.round_id = bettor.round_id

-- name: audit_bet_rows
-- Bets and rows are grouped together, here and below. A join of the two is planned from statistics that do not
-- have the newest rounds, and can then compare every bet with every row.
SELECT bet_id, SUM(change), SUM(booked)
FROM (
    SELECT id AS bet_id, player_id, 1 AS is_bet, COALESCE(returned, 0) - held AS change, 0 AS booked
    FROM ({their_bets}) b
    UNION ALL
    SELECT bet_id, player_id, 0, 0, CASE WHEN to_account = 'wallet' THEN amount ELSE -amount END
    FROM ({their_entries}) e WHERE 'wallet' IN (from_account, to_account)
) both_
GROUP BY bet_id, player_id
HAVING MAX(is_bet) = 1 AND SUM(change) <> SUM(booked)

-- name: audit_stakes
SELECT player_id, round_id, SUM(booked), SUM(held)
FROM (
    SELECT player_id, round_id, CASE WHEN to_account = 'in_play' THEN amount ELSE -amount END AS booked, 0 AS held
    FROM ({their_entries}) e WHERE 'in_play' IN (from_account, to_account)
    UNION ALL
    SELECT player_id, round_id, 0, held FROM ({their_bets}) b WHERE status = 'open'
) both_
GROUP BY player_id, round_id
HAVING SUM(booked) <> SUM(held)

-- name: audit_bet_changes
-- A bet placed since the range was read is left to the next audit.
SELECT bet_id
FROM (
    SELECT id AS bet_id, operator_id, returned, refund_reason, 0 AS is_in_feed
    FROM ({their_bets}) b WHERE id + 0 BETWEEN %(first_bet)s AND %(last_bet)s
    UNION ALL
    SELECT bet_id, operator_id, returned, refund_reason, 1
    FROM (
        SELECT *, LEAD(id) OVER (PARTITION BY bet_id ORDER BY id) AS next_id
        FROM settlement_betchange WHERE bet_id BETWEEN %(first_bet)s AND %(last_bet)s
    ) c
    WHERE next_id IS NULL
) both_
GROUP BY bet_id, operator_id, returned, refund_reason
HAVING MAX(is_in_feed) = 0

-- name: audit_links
SELECT 'Ledger row', entry_id
FROM (
    SELECT entry_id, MAX(is_bet) OVER (PARTITION BY bet_id, player_id, round_id) AS has_bet
    FROM (
        SELECT id AS entry_id, bet_id, player_id, round_id, 0 AS is_bet FROM ({their_entries}) e
        WHERE bet_id IS NOT NULL OR cause IN ('stake', 'refund', 'collection', 'payout', 'correction')
        UNION ALL
        SELECT NULL, id, player_id, round_id, 1 FROM ({their_bets}) b
    ) both_
) rows_
WHERE has_bet = 0
UNION ALL
SELECT 'Bet', b.id
FROM ({their_bets}) b
LEFT JOIN settlement_player p ON p.id = b.player_id AND p.currency_id = b.currency_id AND p.operator_id = b.operator_id
LEFT JOIN rounds_round r ON r.id = b.round_id AND r.id IN {rounds}
WHERE p.id IS NULL OR r.id IS NULL
    OR COALESCE((SELECT player_id FROM settlement_slip WHERE id = b.slip_id) <> b.player_id, TRUE)

-- name: audit_revenue
SELECT round_id, currency_id, SUM(tallied), SUM(booked)
FROM (
    SELECT round_id, currency_id, revenue AS tallied, 0 AS booked FROM settlement_tally WHERE round_id IN {rounds}
    UNION ALL
    SELECT round_id, currency_id, 0, CASE WHEN to_account = 'house' THEN amount ELSE -amount END
    FROM ({their_entries}) e WHERE 'house' IN (from_account, to_account) AND cause <> 'adjustment'
) both_
GROUP BY round_id, currency_id
HAVING SUM(tallied) <> SUM(booked)

-- name: audit_credits
SELECT player_id, round_id, finished, credits, credited
FROM (
    SELECT player_id, round_id,
        (SELECT COUNT(returned) FROM settlement_bet WHERE round_id = c.round_id AND player_id = c.player_id) AS finished,
        COUNT(CASE name WHEN 'credit' THEN 1 END) AS credits,
        COALESCE(SUM(CASE name WHEN 'credit' THEN {json_length}(bets) END), 0) AS credited
    FROM ({their_calls}) c
    WHERE name = 'credit' OR (name = 'debit' AND state = 'done')
    GROUP BY player_id, round_id
) played
WHERE finished <> credited OR credits <> CASE finished WHEN 0 THEN 0 ELSE 1 END

-- name: audit_wallet_calls
SELECT player_id, CAST(round_id AS text), SUM(called), SUM(booked)
FROM (
    SELECT player_id, round_id, CASE name WHEN 'debit' THEN -amount ELSE amount END AS called, 0 AS booked
    FROM ({their_calls}) c WHERE name IN ('credit', 'adjust') OR (name = 'debit' AND state = 'done')
    UNION ALL
    SELECT player_id, round_id, 0, CASE to_account WHEN 'cashier' THEN amount ELSE -amount END
    FROM ({their_entries}) e WHERE {is_clearing}
) both_
GROUP BY player_id, round_id
HAVING SUM(called) <> SUM(booked)

-- name: these_wallets
SELECT * FROM settlement_wallet WHERE player_id BETWEEN %(first_player)s AND %(last_player)s

-- name: audit_wallets
-- Each row's balance follows from the one before, so the last is their sum. Only a wallet that differs from it
-- has its rows added up.
SELECT player_id, balance, total
FROM (
    SELECT player_id, balance, CASE WHEN balance = COALESCE((
        SELECT balance_after FROM settlement_entry
        WHERE player_id >= w.player_id AND player_id <= w.player_id AND balance_after IS NOT NULL
        ORDER BY player_id DESC, id DESC
        LIMIT 1
    ), 0) THEN balance ELSE (
        SELECT COALESCE(SUM(CASE WHEN to_account = 'wallet' THEN amount ELSE -amount END), 0)
        FROM settlement_entry WHERE player_id = w.player_id AND balance_after IS NOT NULL
    ) END AS total
    FROM ({these_wallets}) w
) sums
WHERE balance <> total

-- name: audit_in_play
-- Only a round with no outcome holds money. Each round's own checks show that for the others.
SELECT player_id, SUM(in_play), SUM(booked), SUM(held)
FROM (
    SELECT player_id, in_play, 0 AS booked, 0 AS held FROM ({these_wallets}) w WHERE in_play <> 0
    UNION ALL
    SELECT player_id, 0, CASE WHEN to_account = 'in_play' THEN amount ELSE -amount END, 0
    FROM settlement_entry WHERE round_id IN ({rounds_in_play}) AND 'in_play' IN (from_account, to_account)
    UNION ALL
    SELECT player_id, 0, 0, held FROM settlement_bet WHERE round_id IN ({rounds_in_play}) AND status = 'open'
) all_
WHERE player_id + 0 BETWEEN %(first_player)s AND %(last_player)s
GROUP BY player_id
HAVING SUM(in_play) <> SUM(held) OR SUM(booked) <> SUM(held)

-- name: audit_clearing
SELECT w.player_id, w.balance
FROM ({these_wallets}) w
JOIN settlement_player p ON p.id = w.player_id
WHERE p.operator_id IN ({seamless}) AND w.balance <> 0
