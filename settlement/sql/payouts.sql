-- What a bet should return under a result. `settle.sql` posts the difference.

-- name: rates
-- A row for each spot of the game. With a denominator of 0, the spot is refunded.
WITH rate (spot, numerator, denominator) AS (VALUES {fractions})

-- name: reason
-- Why bet `b` is refunded, if it is.
CASE WHEN b.placed_at >= %(cutoff)s THEN 'late' WHEN rate.denominator = 0 THEN %(unpriced)s ELSE '' END

-- name: due
-- What bet `b` should have returned. The integer division rounds down. Money is rounded nowhere else.
CASE WHEN b.placed_at >= %(cutoff)s OR rate.denominator = 0 THEN b.held
    ELSE b.stake * rate.numerator / rate.denominator END

-- name: status
CASE WHEN {reason} <> '' THEN 'refunded' WHEN {due} > b.held THEN 'won' WHEN {due} < b.held THEN 'lost' ELSE 'push' END
