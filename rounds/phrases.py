"""What is stored about streams, tables and rounds."""

from common.phrases import Phrase, game_term, term
from rounds.games import GAMES, blackjack
from tables.models.tables import Miss

# The names of rows
ROUND = Phrase("rounds.round", "%(shoe)s round %(number)s")
BLACKJACK_ROUND = Phrase("rounds.blackjack_round", "Blackjack round %(id)s")
CAMERA_MESSAGE = Phrase("rounds.camera_message", "Camera message %(id)s")
UNTYPED_EVENT = Phrase("rounds.untyped_event", "event %(seq)s")

# A table's conditions
WORKERS_BEHIND = Phrase(
    "rounds.workers_behind", "Events are waiting for a worker, so new rounds do not open. Nothing is lost."
)
NO_TOKEN = Phrase("rounds.no_token", "None of its tokens works, so it cannot send events. Make a new one.")
PAUSED = Phrase("rounds.paused", "%(reason)s %(table)s takes no bets until an admin resumes it.")
OFTEN_HELD = Phrase("rounds.often_held", "%(count)s rounds in a row were held.")
PARKED = Phrase(
    "rounds.parked", "An event keeps failing. The stream waits, and takes no bets, until it is retried."
)
PARKED_BY = Phrase(
    "rounds.parked_by", "%(what)s keeps failing with %(error)s. The stream waits until it is retried."
)
UPKEEP = Phrase("rounds.upkeep", "The stream's upkeep")
SEQUENCE_GAP = Phrase(
    "rounds.sequence_gap",
    "No event has fitted since seq %(seq)s, so no bets are taken. The studio must resend what came after "
    "it, or send a snapshot.",
)
SEQUENCE_STUCK = Phrase(
    "rounds.sequence_stuck",
    "No event has fitted since seq %(seq)s, so no bets are taken. If the studio has lost its counter, "
    "restart the stream.",
)
WRONG_GAME = Phrase(
    "rounds.wrong_game", "%(table)s is a %(game)s table, and its source sends %(sent)s. Rebind it."
)
MARGIN_TOO_LONG = Phrase(
    "rounds.margin_too_long", "The last round took no bets: %(why)s. Shorten it in the settings of %(table)s."
)
ROUNDS_MISSED = Phrase(
    "rounds.rounds_missed", "%(count)s rounds in a row took no bets. As for the last one, %(why)s."
)
QUIET = Phrase("rounds.quiet", "The studio has %(table)s open, and has sent nothing for it in five minutes.")
NO_ROUNDS = Phrase(
    "rounds.no_rounds",
    "The studio has %(table)s open and sends events, but no round has begun in ten minutes.",
)
SETTINGS_BLOCK_BETS = Phrase(
    "rounds.settings_block_bets", "%(table)s can take no bet, because %(setting)s %(rule)s."
)

# Why a setting allows no bet. Each follows the setting's name.
MARGIN_USES_ALL = Phrase("rounds.margin_uses_all", "uses up the longest betting time, %(seconds)s s")
NO_SPOT_OFFERED = Phrase("rounds.no_spot_offered", "is off, and so is every other spot")
CAP_TOO_LOW = Phrase("rounds.cap_too_low", "is less than the least stake could win on any spot")
ONLY_SIDE_BETS = Phrase("rounds.only_side_bets", "closes the only spots that can take a stake")

# Faults that a worker finds in an event
NOT_APPLIED = Phrase("rounds.not_applied", "%(why)s The %(type)s was not applied.")
TABLE_OF_OTHER_GAME = Phrase("rounds.table_of_other_game", "%(table)s is a %(game)s table, not %(sent)s.")
ROUND_OF_OTHER_GAME = Phrase("rounds.round_of_other_game", "%(key)s is a round of %(game)s, not %(sent)s.")
KEY_OF_OTHER_SHOE = Phrase(
    "rounds.key_of_other_shoe", "This round's key has come before, and not in shoe %(shoe)s."
)
KEY_OF_OTHER_ROUND = Phrase(
    "rounds.key_of_other_round",
    "%(key)s is round %(number)s of shoe %(shoe)s, not round %(sent_number)s of shoe %(sent_shoe)s.",
)
SHOE_REUSED = Phrase("rounds.shoe_reused", "Shoe %(shoe)s has been started before.")
SHOE_COUNT_DIFFERS = Phrase(
    "rounds.shoe_count_differs",
    "Shoe %(shoe)s ended with %(theirs)s rounds by the source's count and %(ours)s by ours.",
)
SHOE_OVERDRAWN = Phrase(
    "rounds.shoe_overdrawn", "Shoe %(shoe)s holds %(decks)s of each card, and has dealt more: %(cards)s."
)
CARD_TIMES = Phrase("rounds.card_times", "%(card)s %(count)s times")
TOO_MANY_CARDS = Phrase("rounds.too_many_cards", "%(round)s has had over %(most)s card events.")
OUT_OF_ORDER = Phrase("rounds.out_of_order", "%(round)s opened after a later round, so it takes no bets.")
INCONSISTENT = Phrase("rounds.inconsistent", "%(round)s: %(problem)s.")
CONFLICT = Phrase("rounds.conflict", "%(what)s. Nothing was changed: send a round.correct.")
REV_CHANGED = Phrase("rounds.rev_changed", "Rev %(rev)s of %(round)s came again with a different result")

#: The labels of `Miss` are marked for translation where they are written.
MISSES = {miss.value: Phrase(f"rounds.missed.{miss.value}", miss.label) for miss in Miss}
GAME_LABELS = {name: game.label for name, game in GAMES.items()} | {blackjack.GAME: game_term("Blackjack")}


def game(name: str) -> str:
    """Return a game's name, as a value. A source table has none until it has sent a valid event."""
    return term(GAME_LABELS[name], name) if name in GAME_LABELS else name
