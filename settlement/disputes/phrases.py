"""Why a dispute is open, and how it ended."""

from common.phrases import Phrase

# What a line of the cause calls a claim
REV = Phrase("dispute.rev", "Rev %(rev)s")
CANCEL = Phrase("dispute.cancel", "A cancel")
SNAPSHOT_RESULT = Phrase("dispute.snapshot_result", "A snapshot's result")

# Causes
OPENED_BY_STAFF = Phrase("dispute.opened_by_staff", "Reported by %(name)s: %(reason)s")
RESULT_MISSING = Phrase(
    "dispute.result_missing", "No result came for %(round)s in the time that its table allows."
)
CUTOFF_UNKNOWN = Phrase(
    "dispute.cutoff_unknown",
    "Events were lost while the round was taking bets, so nobody knows which bets were in time.",
)
LATE_BETS_SETTLED = Phrase(
    "dispute.late_bets_settled",
    "An event that came after settlement shows that betting should have ended at %(time)s. Bets placed "
    "from then on were settled as if in time: %(count)s in all.",
)
INCONSISTENT = Phrase("dispute.inconsistent", "%(claim)s cannot be true: %(problem)s.")
DISPUTE_OPEN = Phrase("dispute.dispute_open", "%(claim)s came while this dispute was open.")
SHOE_UNKNOWN = Phrase(
    "dispute.shoe_unknown", "The result is from a snapshot that does not say of which shoe."
)
SNAPSHOT_ONLY = Phrase("dispute.snapshot_only", "The result is known only from a snapshot's history.")
SNAPSHOT_CONTRADICTS = Phrase(
    "dispute.snapshot_contradicts",
    "A snapshot's history contradicts the outcome that bets on %(round)s were settled on",
)
REPEATS_HELD_RESULT = Phrase("dispute.repeats_held_result", "%(claim)s only repeats a result that was held.")
AFTER_CANCEL = Phrase("dispute.after_cancel", "%(claim)s came after the round was cancelled.")
AFTER_DECISION = Phrase(
    "dispute.after_decision", "%(claim)s would move money after finance decided the round."
)
MANUAL_TRUST = Phrase(
    "dispute.manual_trust", "%(claim)s needs review, because the source's trust level is manual."
)
GUARDRAIL = Phrase("dispute.guardrail", "%(claim)s tripped a guardrail. %(trips)s")

# Guardrails
TOO_LATE = Phrase(
    "dispute.too_late",
    "Time: it came %(age)s s after the round was first settled or held, and the limit is %(limit)s s.",
)
TOO_MUCH_MONEY = Phrase(
    "dispute.too_much_money", "Money: it would move %(moved)s base units, and the limit is %(limit)s."
)
TOO_MANY_FOR_ROUND = Phrase(
    "dispute.too_many_for_round",
    "Corrections to one round: it would make %(count)s, and the limit is %(limit)s.",
)
TOO_MANY_IN_HOUR = Phrase(
    "dispute.too_many_in_hour", "Corrections in an hour: it would make %(count)s, and the limit is %(limit)s."
)
OVERDRAWS = Phrase("dispute.overdraws", "Wallets below zero: it would leave %(count)s, and none is allowed.")

# Resolutions
CLOSED_BY_CANCEL = Phrase("dispute.closed_by_cancel", "Closed by itself: the source cancelled the round.")
CLOSED_BY_REV = Phrase("dispute.closed_by_rev", "Closed by itself: the source's rev %(rev)s was applied.")
CLOSED_BY_SNAPSHOT = Phrase(
    "dispute.closed_by_snapshot", "Closed by itself: the source's Snapshot was applied."
)
STAYS_VOID = Phrase("dispute.stays_void", "The round stays void.")
VOIDED = Phrase("dispute.voided", "The round is void, and bets are refunded.")
RESULT_STANDS = Phrase("dispute.result_stands", "The result stands: %(result)s.")
RESULT_CHANGED = Phrase("dispute.result_changed", "The result is now: %(result)s.")
FINDING_CONFIRMED = Phrase("dispute.finding_confirmed", "The finding was confirmed. %(reason)s")
FINDING_DISMISSED = Phrase("dispute.finding_dismissed", "The finding was dismissed. %(reason)s")
FINDING_CLEARED = Phrase("dispute.finding_cleared", "Cleared by rev %(rev)s. %(reason)s")
