-- Players and open bets in bulk, row for row as the API would have left them. The audit proves that.

-- name: players
-- Those beyond the given number are the second operator's.
INSERT INTO settlement_player (id, operator_id, external_id, currency_id, blocked, blocked_by_staff, created_at)
SELECT n, CASE WHEN n <= %(players)s THEN 1 ELSE 2 END, 'player-' || n, 'FUN', FALSE, FALSE, now()
FROM generate_series(1, %(players)s + %(others)s) n;

INSERT INTO settlement_wallet (player_id, balance, in_play)
SELECT p.id, CASE WHEN o.wallet_url = '' THEN 100000000 ELSE 0 END, 0
FROM settlement_player p JOIN settlement_operator o ON o.id = p.operator_id ORDER BY p.id;

INSERT INTO settlement_transfer (player_id, key, amount, balance_after, created_at)
SELECT player_id, 'opening', balance, balance, now() FROM settlement_wallet WHERE balance > 0;

INSERT INTO settlement_entry
    (player_id, currency_id, from_account, to_account, amount, balance_after, cause, reference, created_at)
SELECT player_id, 'FUN', 'cashier', 'wallet', amount, amount, 'deposit', id, now() FROM settlement_transfer;

INSERT INTO settlement_playertoken (player_id, digest, hint, created_at, ends_at)
SELECT id, encode(sha256(('token-' || id)::bytea), 'hex'), '', now(), now() + '1 day' FROM settlement_player;

INSERT INTO settlement_operatorkey (operator_id, digest, hint, created_at)
SELECT id, encode(sha256(('key-' || id)::bytea), 'hex'), '', now() FROM settlement_operator;

ANALYZE;

-- name: bets
WITH wallet AS (
    UPDATE settlement_wallet
    SET balance = balance - (100 + 25 * mod(player_id, 37)), in_play = in_play + (100 + 25 * mod(player_id, 37))
    WHERE player_id BETWEEN %(first)s AND %(last)s
    RETURNING player_id, balance, 100 + 25 * mod(player_id, 37) AS stake, nextval('settlement_slip_id_seq') AS slip_id,
        nextval('settlement_bet_id_seq') AS bet_id
), slip AS (
    INSERT INTO settlement_slip (id, player_id, key, fingerprint, round_id, balance_after)
    SELECT slip_id, player_id, md5(slip_id::text), '', %(round)s, balance FROM wallet
), bet AS (
    INSERT INTO settlement_bet
        (id, slip_id, player_id, operator_id, currency_id, round_id, spot, stake, held, placed_at, status, refund_reason)
    SELECT bet_id, slip_id, player_id, %(operator)s, 'FUN', %(round)s,
        (%(spots)s::text[])[1 + mod(player_id + %(round)s, cardinality(%(spots)s::text[]))], stake, stake,
        (SELECT LEAST(now(), cutoff - interval '1 ms') FROM rounds_round WHERE id = %(round)s), 'open', ''
    FROM wallet
    RETURNING id, operator_id, placed_at
), change AS (
    INSERT INTO settlement_betchange (bet_id, operator_id, refund_reason, at) SELECT id, operator_id, '', placed_at FROM bet
)
INSERT INTO settlement_entry
    (player_id, currency_id, from_account, to_account, amount, balance_after, cause, round_id, bet_id, created_at)
SELECT player_id, 'FUN', 'wallet', 'in_play', stake, balance, 'stake', %(round)s, bet_id, now() FROM wallet;

-- name: funding
-- Seamless players' bets take three steps: this, `bets` and `debits`.
WITH wallet AS (
    UPDATE settlement_wallet SET balance = 100 + 25 * mod(player_id, 37) WHERE player_id BETWEEN %(first)s AND %(last)s
    RETURNING player_id, balance
)
INSERT INTO settlement_entry
    (player_id, currency_id, from_account, to_account, amount, balance_after, cause, round_id, created_at)
SELECT player_id, 'FUN', 'cashier', 'wallet', balance, balance, 'deposit', %(round)s, now() FROM wallet;

-- name: debits
INSERT INTO settlement_walletcall (
    key, name, operator_id, player_id, round_id, amount, bets, reason, slip_key, fingerprint, created_at,
    state, try_count, is_sending, ended_at
)
SELECT md5('debit ' || id), 'debit', operator_id, player_id, round_id, held,
    jsonb_build_array(jsonb_build_object('spot', spot, 'stake', stake, 'held', held)), '', md5(slip_id::text), '',
    placed_at, 'done', 1, FALSE, placed_at
FROM settlement_bet WHERE round_id = %(round)s AND player_id BETWEEN %(first)s AND %(last)s;

-- name: seamless_books
-- What each player's bets should have moved in the wallet. It never saw the debits that `debits` loaded.
SELECT p.external_id, SUM(b.returned - CASE WHEN s.fingerprint = '' THEN 0 ELSE b.held END)::bigint
FROM settlement_bet b JOIN settlement_slip s ON s.id = b.slip_id JOIN settlement_player p ON p.id = b.player_id
WHERE b.operator_id = 2 GROUP BY p.external_id;

-- name: floor
-- The writes of a first settlement and nothing else: no locks, no late bets, no corrections, one bet a player.
WITH bet AS (
    UPDATE settlement_bet
    SET returned = stake * rate.hundredths / 100, status = CASE WHEN rate.hundredths > 100 THEN 'won' ELSE 'lost' END
    FROM unnest(%(spots)s::text[], %(returns)s::int[]) rate (spot, hundredths)
    WHERE round_id = %(round)s AND settlement_bet.spot = rate.spot
    RETURNING id, player_id, operator_id, held, returned
), change AS (
    INSERT INTO settlement_betchange (bet_id, operator_id, returned, refund_reason, at)
    SELECT id, operator_id, returned, '', now() FROM bet
), wallet AS (
    UPDATE settlement_wallet w SET balance = balance + bet.returned, in_play = in_play - bet.held
    FROM bet WHERE w.player_id = bet.player_id
    RETURNING bet.*, w.balance
)
INSERT INTO settlement_entry
    (player_id, currency_id, from_account, to_account, amount, balance_after, cause, round_id, bet_id, created_at)
SELECT player_id, 'FUN', 'in_play', 'house', held, NULL, 'collection', %(round)s, id, now() FROM bet
UNION ALL
SELECT player_id, 'FUN', 'house', 'wallet', returned, balance, 'payout', %(round)s, id, now() FROM wallet WHERE returned > 0;

-- name: tally
-- Untimed, after a baseline, so that the audit can check its work too.
INSERT INTO settlement_tally (round_id, operator_id, currency_id, spot, is_correction, bets, staked, revenue, top_win, booked_at)
SELECT round_id, operator_id, 'FUN', spot, FALSE, COUNT(*), SUM(stake), SUM(held - returned), 0, now()
FROM settlement_bet WHERE round_id = %(round)s GROUP BY round_id, operator_id, spot;
