-- name: access_columns
-- What `table_access.from_row` takes, for player `p`.
o.all_tables, CAST(o.tables AS text), limit_set.min, limit_set.max, CAST(limit_set.chips AS text)

-- name: access_joins
JOIN settlement_operator o ON o.id = p.operator_id
LEFT JOIN settlement_limitset limit_set ON limit_set.id = COALESCE(p.limit_set_id, (
    SELECT id FROM settlement_limitset WHERE operator_id = p.operator_id AND currency_id = p.currency_id AND is_default
))

-- name: read_access
WITH wanted (id) AS (VALUES {players})
SELECT p.id, p.currency_id, {access_columns}
FROM wanted
JOIN settlement_player p ON p.id = wanted.id
{access_joins}
