"""Every error `code` of the API, with its usual status and its meaning."""

from typing import NamedTuple


class Error(NamedTuple):
    status: int
    meaning: str


ERRORS = {
    "INVALID_REQUEST": Error(400, "The body, a header or the query breaks a rule, which `detail` names."),
    "UNAUTHENTICATED": Error(401, "The token is missing, unknown, of another kind, expired or revoked."),
    "SESSION_EXPIRED": Error(401, "The operator's wallet says that the player's session there has ended."),
    "PLAYER_EXCLUDED": Error(403, "The player is excluded, or blocked by the operator or the provider."),
    "OPERATOR_SUSPENDED": Error(403, "The provider has suspended the operator. Reads and withdrawals go on."),
    "NOT_FOUND": Error(404, "There is no such thing, or it is someone else's."),
    "METHOD_NOT_ALLOWED": Error(405, "The route does not take this method."),
    "TIMEOUT": Error(408, "The body took too long to arrive."),
    "BETTING_CLOSED": Error(409, "The round is not taking bets."),
    "REALITY_CHECK_DUE": Error(409, "The player must acknowledge a reality check before they bet again."),
    "IDEMPOTENCY_CONFLICT": Error(409, "The Idempotency-Key was used with another body."),
    "CURRENCY_MISMATCH": Error(409, "The body names another currency than the player's."),
    "ROUND_IN_PLAY": Error(409, "A round cannot be contested while it takes bets."),
    "COOLING_OFF": Error(409, "The looser limit was asked for less than 24 hours ago."),
    "NOTHING_TO_CONFIRM": Error(409, "No looser limit of this kind and period has been asked for."),
    "EXCLUSION_IN_FORCE": Error(409, "This would shorten an exclusion, or erase an excluded player."),
    "BETS_OPEN": Error(409, "A player cannot be erased while they have an open bet."),
    "BALANCE_NOT_ZERO": Error(409, "A player cannot be erased while they have money, or a debt."),
    "WALLET_CALLS_OPEN": Error(409, "A player cannot be erased while a call to your wallet is unanswered."),
    "ADJUSTMENT_PENDING": Error(409, "A player cannot be erased while an adjustment awaits approval."),
    "BLOCKED_BY_PROVIDER": Error(409, "A player cannot be erased while the provider blocks them."),
    "WALLET_IS_SEAMLESS": Error(409, "Your own wallet holds the money, so there are no transfers."),
    "KEY_IN_USE": Error(409, "A key cannot revoke itself."),
    "CURSOR_LOST": Error(
        409, "A restore lost the cursor's row. Go on from `restart_after`, or from the start."
    ),
    "TOO_LARGE": Error(413, "The body is over 1 MiB."),
    "DIRECTION_MISMATCH": Error(422, "A field such as `type` says that the money should move the other way."),
    "UNKNOWN_SPOT": Error(422, "The round does not offer this spot."),
    "BELOW_MINIMUM": Error(422, "The player's total on a spot would be under its `min`."),
    "ABOVE_MAXIMUM": Error(
        422, "The player's total on a spot would be over its `max`, or a balance too large."
    ),
    "TABLE_EXPOSURE": Error(422, "The table takes no more on this spot in this round."),
    "INSUFFICIENT_FUNDS": Error(422, "The balance does not cover it."),
    "LIMIT_REACHED": Error(
        422, "It would pass one of the player's own limits, or one that the operator's wallet keeps."
    ),
    "CREDIT_LIMIT": Error(422, "The operator's deposits, less its withdrawals, would pass its credit limit."),
    "RATE_LIMITED": Error(
        429, "Too many requests from this token or address. Wait for `Retry-After` seconds."
    ),
    "INTERNAL_ERROR": Error(500, "The server failed. Send the same request again, with the same key."),
    "BUSY": Error(503, "Too much is waiting. After `Retry-After` seconds, send it again with the same key."),
    "UNAVAILABLE": Error(503, "The database is unavailable. Send the same request again, with the same key."),
    "WALLET_UNAVAILABLE": Error(503, "The operator's wallet did not answer. There is no bet; try again."),
}
#: The codes that any route can return.
ON_EVERY_ROUTE = (
    "INVALID_REQUEST",
    "UNAUTHENTICATED",
    "METHOD_NOT_ALLOWED",
    "RATE_LIMITED",
    "INTERNAL_ERROR",
    "BUSY",
    "UNAVAILABLE",
)
