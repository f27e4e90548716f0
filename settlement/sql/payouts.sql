-- What a bet should return under a result. `settle.sql` posts the difference.

-- name: pays
-- Repeated for each spot that does not simply lose. The integer division rounds down, and money is rounded
-- nowhere else.
WHEN %(pays_0)s THEN b.stake * %(pays_1)s / %(pays_2)s

-- name: paid
-- What the result pays bet `b`, or NULL if its spot is refunded. A join to a list of rates would be slow: the
-- planner takes a new round for an empty one, and hashes all of its bets.
CASE b.spot {pays} ELSE 0 END

-- name: reason
-- Why bet `b` is refunded, if it is.
CASE WHEN b.placed_at >= %(cutoff)s THEN 'late' WHEN {paid} IS NULL THEN %(unpriced)s ELSE '' END

-- name: due
-- What bet `b` should have returned.
CASE WHEN b.placed_at >= %(cutoff)s THEN b.held ELSE COALESCE({paid}, b.held) END

-- name: status
CASE WHEN {reason} <> '' THEN 'refunded' WHEN {due} > b.held THEN 'won' WHEN {due} < b.held THEN 'lost' ELSE 'push' END
