-- name: counted_operators
-- The chosen operator or, if that is null, every one that is not a sandbox.
SELECT id FROM settlement_operator WHERE COALESCE(id = %(operator)s, NOT sandbox)

-- name: report_spots
-- A round counts in the period in which its stakes were tallied. What is tallied for it in a later period is
-- kept apart, because it is not a new sample of the pay table. A shoe whose decks are unknown has its table's.
SELECT r.terms_id, COALESCE(shoe.decks, stream.decks), t.spot, t.staked > 0,
    COUNT(*), CAST(SUM(t.bets) AS bigint), CAST(SUM(t.staked) AS bigint),
    CAST(SUM(t.revenue) AS bigint), SUM(CAST(t.staked AS double precision) * t.staked), MAX(t.staked)
FROM (
    SELECT round_id, spot, SUM(bets) AS bets, CAST(SUM(staked) AS bigint) AS staked, SUM(revenue) AS revenue
    FROM settlement_tally
    WHERE booked_at >= %(start)s AND booked_at < %(end)s AND currency_id = %(currency)s
        AND operator_id IN ({counted_operators})
    GROUP BY round_id, spot
    HAVING SUM(staked) <> 0 OR SUM(revenue) <> 0
) t
JOIN rounds_round r ON r.id = t.round_id
JOIN rounds_shoe shoe ON shoe.id = r.shoe_id
JOIN rounds_stream stream ON stream.source_table_id = r.source_table_id
GROUP BY r.terms_id, COALESCE(shoe.decks, stream.decks), t.spot, t.staked > 0

-- name: wallets_at_end
-- Each wallet's current amounts, minus what has moved since the period ended.
-- The ledger is read only if the period has ended.
WITH wallet AS (
    SELECT p.id, p.operator_id,
        w.balance - COALESCE(since.to_wallet, 0) AS balance, w.in_play - COALESCE(since.to_play, 0) AS in_play
    FROM settlement_player p
    JOIN settlement_wallet w ON w.player_id = p.id
    LEFT JOIN (
        SELECT player_id,
            CAST(SUM(CASE 'wallet' WHEN to_account THEN amount WHEN from_account THEN -amount END) AS bigint)
                AS to_wallet,
            CAST(SUM(CASE 'in_play' WHEN to_account THEN amount WHEN from_account THEN -amount END) AS bigint)
                AS to_play
        FROM settlement_entry
        WHERE %(has_ended)s AND created_at >= %(end)s AND currency_id = %(currency)s
        GROUP BY player_id
    ) since ON since.player_id = p.id
    WHERE p.currency_id = %(currency)s AND p.operator_id IN ({counted_operators})
)

-- name: report_balances
{wallets_at_end}
SELECT o.name,
    COUNT(*) FILTER (WHERE balance > 0),
    CAST(SUM(CASE WHEN balance > 0 THEN balance ELSE 0 END) AS bigint) AS credit,
    CAST(SUM(in_play) AS bigint),
    COUNT(*) FILTER (WHERE balance < 0),
    CAST(SUM(CASE WHEN balance < 0 THEN -balance ELSE 0 END) AS bigint)
FROM wallet
JOIN settlement_operator o ON o.id = wallet.operator_id
WHERE balance <> 0 OR in_play <> 0
GROUP BY o.name
ORDER BY credit DESC, o.name

-- name: report_debts
{wallets_at_end}
SELECT id, -balance, COUNT(*) OVER (), CAST(SUM(-balance) OVER () AS bigint)
FROM wallet
WHERE balance < 0
ORDER BY balance, id
LIMIT %(limit)s
