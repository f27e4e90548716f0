-- name: read_session
SELECT t.id, p.id, p.operator_id, c.code, c.decimals, c.multiplier
FROM settlement_playertoken t
JOIN settlement_player p ON p.id = t.player_id
JOIN settlement_currency c ON c.code = p.currency_id
WHERE t.digest = %(digest)s AND t.ends_at > %(now)s AND p.erased_at IS NULL
