"""What is stored about cameras' messages, their findings and their brokers."""

from common.phrases import Phrase

# Findings. Their English is also published, in the round's outcome.
DIAGNOSTIC = Phrase("blackjack.diagnostic", "The vision system reported %(name)s.")
DIAGNOSTICS = Phrase("blackjack.diagnostics", "The vision system reported %(name)s %(count)s times.")
DOUBTFUL_SEAT_CARD = Phrase(
    "blackjack.doubtful_seat_card",
    "Seat %(seat)s's %(card)s was read with certainty %(certainty)s, under %(least)s.",
)
DOUBTFUL_DEALER_CARD = Phrase(
    "blackjack.doubtful_dealer_card",
    "The dealer's %(card)s was read with certainty %(certainty)s, under %(least)s.",
)
CARD_MISSING = Phrase("blackjack.card_missing", "Seat %(seat)s's hand %(cards)s has a card missing.")
NEEDS_DEALER = Phrase(
    "blackjack.needs_dealer", "Seat %(seat)s's hand %(cards)s needs the dealer's next card."
)
EVEN_MONEY = Phrase(
    "blackjack.even_money",
    "Seat %(seat)s's hand %(cards)s took even money, which is only for a blackjack against an ace.",
)
DREW_TOO_MANY = Phrase(
    "blackjack.drew_too_many", "The dealer should have stopped on %(points)s, and drew %(cards)s."
)
STOPPED_SHORT = Phrase(
    "blackjack.stopped_short", "The dealer stopped on %(points)s, with a hand still in play."
)
DEALER_HAS_NO_CARDS = Phrase(
    "blackjack.dealer_has_no_cards", "The dealer has no cards, with a hand still in play."
)
MISPAID = Phrase("blackjack.mispaid", "Seat %(seat)s was paid %(paid)s and was owed %(owed)s.")
UNPAID_AMOUNT = Phrase("blackjack.unpaid_amount", "Seat %(seat)s won %(owed)s, and no payout was seen.")
UNPAID = Phrase("blackjack.unpaid", "Seat %(seat)s won, and no payout was seen.")
PAID_FOR_NOTHING = Phrase("blackjack.paid_for_nothing", "Seat %(seat)s was paid, and none of its bets won.")
AMOUNT = Phrase("blackjack.amount", "%(amount)s %(currency)s")
AT_LEAST = Phrase("blackjack.at_least", "at least %(amount)s")
AT_MOST = Phrase("blackjack.at_most", "at most %(amount)s")
CARD_AFTER_BUST = Phrase(
    "blackjack.card_after_bust", "Seat %(seat)s's hand %(cards)s was dealt a card after it had bust."
)
CARDS_AFTER_DOUBLE = Phrase(
    "blackjack.cards_after_double", "Seat %(seat)s's hand %(cards)s got more than one card after a double."
)
DOUBLE_ABOVE_STAKE = Phrase(
    "blackjack.double_above_stake",
    "Seat %(seat)s's hand %(cards)s doubled for %(double)s, on a stake of %(stake)s.",
)
SURRENDER_AFTER_CARD = Phrase(
    "blackjack.surrender_after_card", "Seat %(seat)s's hand %(cards)s surrendered after taking a card."
)
SPLIT_UNLIKE = Phrase("blackjack.split_unlike", "Seat %(seat)s split %(cards)s, which differ in value.")
INSURANCE_WITHOUT_ACE = Phrase(
    "blackjack.insurance_without_ace", "Seat %(seat)s took insurance, and the dealer showed no ace."
)
INSURANCE_ABOVE_HALF = Phrase(
    "blackjack.insurance_above_half", "Seat %(seat)s took insurance for more than half of its stake."
)
UNCHECKED = Phrase("blackjack.unchecked", "Seat %(seat)s's payout was not checked: %(reason)s.")
NO_CHIPS_SEEN = Phrase(
    "blackjack.no_chips_seen",
    "No payout was checked: the camera saw no chips. If it never does, say so in the table's settings.",
)
NO_VALUES_SEEN = Phrase(
    "blackjack.no_values_seen",
    "No amount was checked: the camera read no chip's value. If it never does, say so in the table's "
    "settings.",
)
UNREAD_MONEY = Phrase(
    "blackjack.unread_money",
    "Payouts were not checked: these fields look like money, and were not read: %(fields)s. "
    "Map or ignore them in the source's field mapping.",
)
LAYOUT_UNCHECKED = Phrase(
    "blackjack.layout_unchecked", "These side bets on the layout were not checked: %(names)s."
)

# Why a seat's payout was not checked
MIXED_CURRENCIES = Phrase("blackjack.mixed_currencies", "its chips are of several currencies")
DOUBTFUL_CHIPS = Phrase("blackjack.doubtful_chips", "a stack of chips is doubtful")
UNREAD_CHIPS = Phrase("blackjack.unread_chips", "the value of a stack of chips was not read")
NO_STAKE = Phrase("blackjack.no_stake", "a hand's stake was not seen")
NO_HAND = Phrase("blackjack.no_hand", "no hand was seen there")
DOUBLE_IN_ONE_STACK = Phrase(
    "blackjack.double_in_one_stack", "a doubled hand has one stack, which may be its first bet or both"
)
DOUBTFUL_CARDS = Phrase("blackjack.doubtful_cards", "one of its cards or the dealer's is doubtful")
FITS_NO_HAND = Phrase("blackjack.fits_no_hand", "the camera reported %(name)s, which fits no hand as read")
HAND_UNDETERMINED = Phrase("blackjack.hand_undetermined", "a hand is undetermined")
SIDE_BET_UNDETERMINED = Phrase("blackjack.side_bet_undetermined", "the side bet %(name)s is undetermined")
SIDE_BET_UNKNOWN = Phrase("blackjack.side_bet_unknown", "the rules of the side bet %(name)s are unknown")
UNSEEN_INSURANCE = Phrase(
    "blackjack.unseen_insurance", "it may be for insurance, which the camera does not report"
)
PAID_EARLY = Phrase(
    "blackjack.paid_early", "a blackjack or even money is paid at once, and the camera did not see that"
)

# Notes on a round
DROPPED = Phrase("blackjack.dropped", "%(path)s was left out: %(fault)s.")
CUT_SHORT = Phrase("blackjack.cut_short", "Only the first %(most)s entries of %(path)s were read.")
MORE_DROPPED = Phrase("blackjack.more_dropped", "Further details that were left out: %(count)s.")

# Incidents
ROUND_FAILED = Phrase("blackjack.round_failed", "%(round)s failed with %(error)s. Retry it on its page.")
WRONG_TABLE = Phrase(
    "blackjack.wrong_table", "%(table)s is a %(game)s table, and a blackjack round came for it."
)
REJECTED = Phrase("blackjack.rejected", "%(message)s was rejected: %(fault)s.")
REJECTED_AT = Phrase("blackjack.rejected_at", "%(message)s was rejected at %(path)s: %(fault)s.")
RECEIVED_TWICE = Phrase(
    "blackjack.received_twice",
    "Round %(round)s also came from %(other)s, so it counts twice. Do the two share a broker?",
)
SESSION_LOST = Phrase(
    "blackjack.session_lost",
    "%(url)s has lost Cutcard's session, so rounds that were sent while Cutcard was not connected may be "
    "missing. Compare with the cameras' own records, and check that the broker saves sessions and lets "
    "none expire.",
)
OUTCOME_REFUSED = Phrase(
    "blackjack.outcome_refused",
    "The broker %(how)s the outcome of round %(round)s, which is %(bytes)s bytes. Check its packet limit "
    "and its access rules.",
)
HANGS_UP_ON = Phrase("blackjack.hangs_up_on", "hangs up on")
ANSWERS = Phrase("blackjack.answers", "answers “%(reason)s” to")

# Why a message is rejected
NO_TABLE_NAME = Phrase(
    "blackjack.no_table_name", "%(name)s is no table name: use 1 to 64 of A-Z a-z 0-9 _ . : -"
)
ID_CONFLICT = Phrase("blackjack.id_conflict", "this id has come before with other content, which stands")
SHORT_TEXT = Phrase("blackjack.short_text", "text of at most 100 characters, with no NUL or lone surrogate")
NO_CARD = Phrase("blackjack.no_card", "the label must be a card, such as 10H, TH or KS")
FIELD_RULE = Phrase("blackjack.field_rule", "%(name)s %(rule)s")
TOO_MANY = Phrase("blackjack.too_many", "there are %(count)s entries, and the limit is %(most)s")
UNKNOWN_LABEL = Phrase(
    "blackjack.unknown_label", "“%(label)s” is no card that Cutcard knows, such as 10H, TH or KS"
)
A_NAME = Phrase("blackjack.a_name", "each name")
NO_CARDS = Phrase("blackjack.no_cards", "a hand must have a card")
NOT_FINAL = Phrase("blackjack.not_final", "%(phase)s is not final, so the round is not over")
TOO_LARGE = Phrase("blackjack.too_large", "the message has %(bytes)s bytes, and the limit is %(most)s")
TOO_DEEP = Phrase("blackjack.too_deep", "the message is nested more than %(most)s deep")
NOT_JSON = Phrase("blackjack.not_json", "the message is not JSON: %(error)s")

# Why a field mapping is refused
NOT_OURS = Phrase("blackjack.not_ours", "%(name)s is not one of %(names)s")
NOT_A_CARD_OR_PART = Phrase(
    "blackjack.not_a_card_or_part", "%(name)s is no card, rank or suit, such as 10H, Q or S"
)
NO_PAIR = Phrase("blackjack.no_pair", "“%(line)s” needs the camera's name, =, and ours")
MAPPED_TWICE = Phrase("blackjack.mapped_twice", "%(name)s is given two meanings")

# Why a broker is not being read
HUNG_UP = Phrase(
    "blackjack.hung_up",
    "it hung up before Cutcard had subscribed, as it does if it wants TLS or a client certificate",
)
CONNECTION_LOST = Phrase("blackjack.connection_lost", "the connection was lost")
NO_ANSWER = Phrase("blackjack.no_answer", "no answer")
SESSION_FAILS = Phrase("blackjack.session_fails", "Cutcard's session keeps failing, and its log says why")
CONNECTION_REFUSED = Phrase("blackjack.connection_refused", "it refused the connection (%(reason)s)")
SUBSCRIPTION_REFUSED = Phrase("blackjack.subscription_refused", "it refused the subscription to %(topic)s")
QOS_REFUSED = Phrase("blackjack.qos_refused", "it did not grant QoS 1 on %(topic)s (%(granted)s)")

# Why a card cannot be fixed
NO_SUCH_CARD = Phrase("blackjack.no_such_card", "This round has no card at %(address)s.")
NOT_A_CARD = Phrase(
    "blackjack.not_a_card", "%(label)s is not a card: write its rank and suit, such as 10H or KS."
)
