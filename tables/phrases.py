"""What is stored about sources, alerts and staff."""

from common.phrases import Phrase

# The names of rows
INCIDENT = Phrase("tables.incident", "%(code)s at %(place)s")
WEBHOOK = Phrase("tables.webhook", "Webhook at %(host)s")
UNREADABLE_WEBHOOK = Phrase("tables.unreadable_webhook", "Webhook %(id)s")
PAUSE_OF = Phrase("tables.pause_of", "Pause of %(name)s")
PAUSE_OF_EVERYTHING = Phrase("tables.pause_of_everything", "Pause of everything")

# A source's conditions
SILENT = Phrase(
    "tables.silent", "Nothing has come from it for over %(seconds)s seconds. Its tables take no bets."
)
CLOCK_AHEAD = Phrase("tables.clock_ahead", "The clock is %(skew)s ms off ours; the limit is %(limit)s ms.")
CLOCK_BEHIND = Phrase(
    "tables.clock_behind",
    "The clock is %(skew)s ms off ours; the limit is %(limit)s ms. Its tables take no bets.",
)
BROKER_NOT_READ = Phrase(
    "tables.broker_not_read", "No `cutcard mqtt` process is reading %(url)s. Rounds are not being received."
)
BROKER_UNAVAILABLE = Phrase(
    "tables.broker_unavailable", "Blackjack rounds are not being received from %(url)s: %(fault)s."
)
OUTBOUND_PAUSED = Phrase(
    "tables.outbound_paused",
    "Outbound calls are paused, as after a restore. No broker is read, no alert or wallet call is sent, and "
    "seamless players cannot bet. Once no other copy of this database is running, run "
    "`cutcard outbound resume`.",
)
BROKER_PAUSED = Phrase("tables.broker_paused", "outbound calls are paused")
STILL_CONNECTING = Phrase("tables.still_connecting", "Cutcard is still connecting")
TOPIC_SHARED = Phrase(
    "tables.topic_shared",
    "%(rival)s uses the same broker, and their topics overlap, so rounds are counted twice or rejected. "
    "Change one source's topics, or retire it.",
)

# Why an alert was not sent
NO_MAIL_SERVER = Phrase("tables.no_mail_server", "No mail server is set: see EMAIL_URL.")
NOT_SENT = Phrase("tables.not_sent", "It could not be sent: %(error)s.")
WEBHOOK_ANSWERED = Phrase("tables.webhook_answered", "The webhook answered %(status)s.")

# Reasons in the staff log that no person typed
COMMAND_LINE = Phrase("tables.command_line", "From the command line.")
BY_THE_DEMO = Phrase("tables.by_the_demo", "Set up by the demo.")
BY_THE_OPERATOR = Phrase("tables.by_the_operator", "By the operator, with the key %(key)s")
WRONG_PASSWORDS = Phrase("tables.wrong_passwords", "%(count)s wrong passwords.")
WRONG_CODES = Phrase("tables.wrong_codes", "%(count)s wrong second-factor codes.")

# What the audit finds in the staff log
LOG_ENTRY_EDITED = Phrase("tables.log_entry_edited", "Entry %(entry)s of the staff log has been edited.")
LOG_ENTRY_REMOVED = Phrase("tables.log_entry_removed", "Entry %(entry)s of the staff log has been removed.")
LOG_ENTRY_INSERTED = Phrase(
    "tables.log_entry_inserted", "Entry %(entry)s of the staff log is not in its chain: it was inserted."
)
LOG_CHAIN_BROKEN = Phrase(
    "tables.log_chain_broken",
    "The staff log's chain breaks at entry %(entry)s: it, or what came just before it, was changed.",
)
LOG_HEAD_MISSING = Phrase(
    "tables.log_head_missing",
    "The staff log does not pass through the head %(head)s: it was rewritten or cut short.",
)
