"""What is stored about bets, wallets and the audit. Amounts in these sentences are in minor units."""

from common.phrases import Phrase

# The names of rows
ADJUSTMENT = Phrase("settlement.adjustment", "Adjustment %(id)s")
DISPUTE = Phrase("settlement.dispute", "Dispute %(id)s")
NOTE = Phrase("settlement.note", "Note on %(dispute)s")
PLAYER = Phrase("settlement.player", "Player %(id)s")
STATEMENT = Phrase("settlement.statement", "%(operator)s, %(month)s")
DEBIT = Phrase("settlement.debit", "Debit %(id)s")
ROLLBACK = Phrase("settlement.rollback", "Rollback %(id)s")
CREDIT = Phrase("settlement.credit", "Credit %(id)s")
ADJUST = Phrase("settlement.adjust", "Adjust %(id)s")
ERASED = Phrase("settlement.erased", "(erased)")

# Why a slip was refused
BETTING_CLOSED = Phrase("settlement.betting_closed", "This round is not taking bets.")
NO_SUCH_ROUND = Phrase("settlement.no_such_round", "round: there is no round %(id)s.")
SUSPENDED = Phrase("settlement.suspended", "The provider has suspended this operator.")
EXCLUDED = Phrase("settlement.excluded", "This player is blocked or has excluded themselves.")
REALITY_CHECK_DUE = Phrase(
    "settlement.reality_check_due", "The player must acknowledge a reality check before they bet."
)
TOKEN_ENDED = Phrase("settlement.token_ended", "This token has ended.")
KEY_REUSED = Phrase("settlement.key_reused", "This Idempotency-Key was used for another slip.")
NO_SUCH_SPOT = Phrase("settlement.no_such_spot", "This round has no spot %(spot)s. It has: %(spots)s.")
SPOT_OUTSIDE_LIMITS = Phrase(
    "settlement.spot_outside_limits", "No stake on %(spot)s is within this player's limits."
)
BELOW_MINIMUM = Phrase("settlement.below_minimum", "The least on %(spot)s is %(least)s.")
ABOVE_MAXIMUM = Phrase(
    "settlement.above_maximum", "The most on %(spot)s is %(most)s, and this would make %(total)s."
)
TABLE_EXPOSURE = Phrase(
    "settlement.table_exposure", "The table cannot take this much more on %(spot)s in this round."
)
INSUFFICIENT_FUNDS = Phrase(
    "settlement.insufficient_funds", "This slip holds %(held)s, and the balance is %(balance)s."
)
LIMIT_REACHED = Phrase("settlement.limit_reached", "Your %(limit)s has %(left)s left.")
STAKE_LIMIT = Phrase("settlement.stake_limit", "stake limit %(period)s")
LOSS_LIMIT = Phrase("settlement.loss_limit", "loss limit %(period)s")
PER_DAY = Phrase("settlement.per_day", "per day")
PER_WEEK = Phrase("settlement.per_week", "per week")
PER_MONTH = Phrase("settlement.per_month", "per month")
WALLET_UNAVAILABLE = Phrase(
    "settlement.wallet_unavailable", "The operator's wallet did not answer, so there is no bet."
)
WALLET_LACKS_FUNDS = Phrase("settlement.wallet_lacks_funds", "The balance does not cover this slip.")
WALLET_LIMIT = Phrase("settlement.wallet_limit", "This slip would pass a limit that the operator keeps.")
WALLET_EXCLUDES = Phrase("settlement.wallet_excludes", "The operator does not let this player bet.")
WALLET_SESSION_ENDED = Phrase(
    "settlement.wallet_session_ended", "The operator's session has ended. Open the game from its site again."
)

# Wallet calls
NO_TIME_LEFT = Phrase("settlement.no_time_left", "There was no time left.")
CONNECTIONS_BUSY = Phrase("settlement.connections_busy", "Every connection to the wallet was in use.")
TIMED_OUT = Phrase("settlement.timed_out", "No whole answer came within %(seconds)s s.")
CALLS_STUCK = Phrase(
    "settlement.calls_stuck",
    "Money is stuck on its way to or from the wallet of %(operator)s. Refused calls: %(refused)s. "
    "Unanswered calls: %(unanswered)s. Finance has them under Wallet calls.",
)
DONE_AND_CLOSED = Phrase(
    "settlement.done_and_closed",
    "The wallet did %(call)s after finance had closed it, so its money may have moved twice.",
)

# The audit
AUDIT_UNFINISHED = Phrase(
    "settlement.audit_unfinished",
    "The audit stopped with %(error)s, so the books are unchecked. Run `cutcard audit`.",
)
AUDIT_FAILED = Phrase(
    "settlement.audit_failed", "The books do not add up. `cutcard audit` names every difference."
)
AUDIT_WALLET = Phrase(
    "settlement.audit_wallet",
    "Player %(player)s: the wallet has %(balance)s, and its rows add up to %(total)s.",
)
AUDIT_BALANCE = Phrase(
    "settlement.audit_balance",
    "Ledger row %(row)s: the balance after it is %(balance)s, and should be %(due)s.",
)
AUDIT_IN_PLAY = Phrase(
    "settlement.audit_in_play",
    "Player %(player)s: %(in_play)s is in play, the rows say %(total)s, and open bets hold %(held)s.",
)
AUDIT_STAKES = Phrase(
    "settlement.audit_stakes",
    "Player %(player)s, round %(round)s: the rows leave %(total)s in play, and open bets hold %(held)s.",
)
AUDIT_BET_ROWS = Phrase(
    "settlement.audit_bet_rows",
    "Bet %(bet)s: it has changed the wallet by %(change)s, and its rows say %(total)s.",
)
AUDIT_BET_FEED = Phrase(
    "settlement.audit_bet_feed", "Bet %(bet)s: its operator's feed does not end with it as it is now."
)
AUDIT_ROW_LINKS = Phrase(
    "settlement.audit_row_links",
    "Ledger row %(id)s does not match the player, slip, bet or round that it names.",
)
AUDIT_BET_LINKS = Phrase(
    "settlement.audit_bet_links", "Bet %(id)s does not match the player, slip, bet or round that it names."
)
AUDIT_CALL_LINKS = Phrase(
    "settlement.audit_call_links", "Wallet call %(id)s pays for a round on which its player has no bet."
)
AUDIT_DEBIT = Phrase(
    "settlement.audit_debit",
    "Debit %(id)s of %(amount)s is %(state)s. Its slip holds %(held)s, and its rollback gives back "
    "%(returned)s.",
)
AUDIT_CREDITS = Phrase(
    "settlement.audit_credits",
    "Player %(player)s, round %(round)s: %(finished)s bets are finished, and %(credits)s credits name "
    "%(named)s bets.",
)
AUDIT_CALLS = Phrase(
    "settlement.audit_calls",
    "Player %(player)s, round %(round)s: calls add %(added)s to the operator's wallet, and the ledger "
    "says %(total)s.",
)
AUDIT_CLEARING = Phrase(
    "settlement.audit_clearing", "Player %(player)s: the operator holds their money, yet %(balance)s is here."
)
AUDIT_REVENUE = Phrase(
    "settlement.audit_revenue", "%(currency)s: reports give the house %(reported)s, and the ledger %(total)s."
)
AUDIT_IN_ROUND = Phrase("settlement.audit_in_round", "Round %(round)s, %(difference)s")
AUDIT_RESULT = Phrase(
    "settlement.audit_result",
    "%(bets)s on %(round_status)s round %(round)s: it is %(status)s and returned %(returned)s, and should"
    " be %(due_status)s and have returned %(due)s.",
)
NO_AMOUNT = Phrase("settlement.no_amount", "None")
BET = Phrase("settlement.bet", "Bet %(id)s")
BET_AND_OTHERS = Phrase("settlement.bet_and_others", "Bet %(id)s (and %(others)s like it)")
