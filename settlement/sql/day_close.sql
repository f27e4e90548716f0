-- name: find_first_row_since
-- The sum keeps the database from walking up the ids from the start of the ledger.
SELECT MIN(id + 0) FROM settlement_entry WHERE created_at >= %(earliest)s AND created_at < %(latest)s

-- name: read_day_close
-- One statement, so that the ledger, the wallets, the bets and the tallies are read in one state during play.
-- Each row of the result is one figure of `day_close.Figures`. `earliest` and `latest` span every day.
--
-- Ids are not in order of time, so a wallet's last row before midnight may include money from after it. The
-- opening balance is therefore each wallet's running balance below the id `cut`, plus its rows from there on,
-- less its rows since the day began. Any `cut` gives the same sum, unless the ledger is broken above it.
WITH day (operator_id, starts, ends) AS (VALUES {days}),
player AS NOT MATERIALIZED (
    SELECT p.id, p.operator_id, p.currency_id, day.starts, day.ends
    FROM settlement_player p
    JOIN day ON day.operator_id = p.operator_id
    WHERE COALESCE(p.currency_id = %(currency)s, TRUE)
),
moved AS (
    SELECT p.operator_id, p.currency_id, e.cause,
        e.id >= %(cut)s AS is_past_cut, e.created_at >= p.starts AS has_begun, e.created_at >= p.ends AS has_ended,
        SUM(CASE 'wallet' WHEN to_account THEN amount WHEN from_account THEN -amount ELSE 0 END) AS to_wallet,
        SUM(CASE 'in_play' WHEN to_account THEN amount WHEN from_account THEN -amount ELSE 0 END) AS to_play,
        SUM(CASE WHEN e.cause = 'collection' AND e.created_at >= p.starts AND e.created_at < p.ends
            THEN (SELECT held - stake FROM settlement_bet WHERE id = e.bet_id) END) AS beyond_stakes
    FROM settlement_entry e
    JOIN player p ON p.id = e.player_id
    WHERE e.id >= %(cut)s OR e.created_at >= %(earliest)s
    GROUP BY 1, 2, 3, 4, 5, 6
),
wallet AS (
    SELECT p.operator_id, p.currency_id, SUM(w.balance) AS balance, SUM(w.in_play) AS in_play,
        -- A range, as with `player_id = p.id` the database may walk down the whole ledger for an idle player.
        SUM((
            SELECT balance_after FROM settlement_entry
            WHERE player_id >= p.id AND (player_id, id) < (p.id, %(cut)s) AND balance_after IS NOT NULL
            ORDER BY player_id DESC, id DESC
            LIMIT 1
        )) AS balance_at_cut
    FROM player p
    JOIN settlement_wallet w ON w.player_id = p.id
    GROUP BY 1, 2
),
open_bet AS (
    SELECT operator_id, currency_id, SUM(held) AS held
    FROM settlement_bet
    WHERE round_id IN (SELECT id FROM rounds_round WHERE revision_id IS NULL AND open_position IS NOT NULL)
        AND status = 'open' AND operator_id IN (SELECT operator_id FROM day)
        AND COALESCE(currency_id = %(currency)s, TRUE)
    GROUP BY 1, 2
),
tally AS (
    SELECT t.operator_id, t.currency_id, t.is_correction,
        booked_at >= day.starts AND booked_at < day.ends AS is_in_day,
        booked_at >= %(business_start)s AND booked_at < %(business_end)s AS is_in_business_day,
        SUM(bets) AS bets, SUM(staked) AS staked, SUM(revenue) AS revenue
    FROM settlement_tally t
    -- SQLite keeps the order of a cross join. Otherwise it would index every tally by operator first.
    CROSS JOIN day
    WHERE day.operator_id = t.operator_id AND booked_at >= %(earliest)s AND booked_at < %(latest)s
        AND COALESCE(t.currency_id = %(currency)s, TRUE)
    GROUP BY 1, 2, 3, 4, 5
),
figure (operator_id, currency_id, name, amount) AS (
    SELECT operator_id, currency_id, CAST(cause AS text), CASE cause WHEN 'collection' THEN -to_play
        WHEN 'stake' THEN -to_wallet WHEN 'withdrawal' THEN -to_wallet ELSE to_wallet END
    FROM moved WHERE has_begun AND NOT has_ended
    UNION ALL SELECT operator_id, currency_id, 'held_beyond_stakes', beyond_stakes FROM moved

    UNION ALL SELECT operator_id, currency_id, 'opening', balance_at_cut FROM wallet
    UNION ALL SELECT operator_id, currency_id, 'opening', to_wallet FROM moved WHERE is_past_cut
    UNION ALL SELECT operator_id, currency_id, 'opening', -to_wallet FROM moved WHERE has_begun
    UNION ALL SELECT operator_id, currency_id, 'open_at_end', held FROM open_bet
    UNION ALL SELECT operator_id, currency_id, 'open_at_end', -to_play FROM moved WHERE has_ended

    UNION ALL SELECT operator_id, currency_id, 'wallets_balance', balance FROM wallet
    UNION ALL SELECT operator_id, currency_id, 'wallets_balance', -to_wallet FROM moved WHERE has_ended
    UNION ALL SELECT operator_id, currency_id, 'wallets_in_play', in_play FROM wallet
    UNION ALL SELECT operator_id, currency_id, 'wallets_in_play', -to_play FROM moved WHERE has_ended

    UNION ALL SELECT operator_id, currency_id, 'summary_bets', bets FROM tally WHERE is_in_day
    UNION ALL SELECT operator_id, currency_id, 'summary_stakes', staked FROM tally WHERE is_in_day
    UNION ALL SELECT operator_id, currency_id, 'summary_revenue', revenue FROM tally WHERE is_in_day
    UNION ALL SELECT operator_id, currency_id, 'voided_stakes', -staked FROM tally WHERE is_in_day AND is_correction
    UNION ALL SELECT operator_id, currency_id, 'business_day_revenue', revenue FROM tally WHERE is_in_business_day
)
SELECT operator_id, currency_id, name, SUM(amount)
FROM figure
GROUP BY operator_id, currency_id, name
HAVING SUM(amount) <> 0
