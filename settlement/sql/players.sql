-- name: read_sessions
SELECT t.digest, t.id, p.id, p.operator_id, c.code, c.decimals, c.multiplier
FROM {tokens} given
JOIN settlement_playertoken t ON t.digest = given.digest
JOIN settlement_player p ON p.id = t.player_id
JOIN settlement_currency c ON c.code = p.currency_id
WHERE t.ends_at > %(now)s AND p.erased_at IS NULL

-- name: net_result
-- Goodwill is for all of a player's bets on a round, so it counts only if all of them do.
SELECT (
    SELECT COALESCE(SUM(returned - held), 0) FROM settlement_bet
    WHERE player_id = %(player)s AND placed_at >= %(since)s
) + (
    SELECT COALESCE(SUM(c.goodwill), 0) FROM settlement_playercorrection c
    WHERE c.player_id = %(player)s AND c.goodwill <> 0 AND NOT EXISTS (
        SELECT 1 FROM settlement_bet b
        WHERE b.round_id = c.round_id AND b.player_id = c.player_id AND b.placed_at < %(since)s
    )
)
