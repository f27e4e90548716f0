"""What the rules say about a result: who won, or why it cannot be true.

A problem is a clause, for another sentence to hold. The feed's field names and values stay as they are.
"""

from common.phrases import Phrase

# Any game
BY_CARD_EVENTS = Phrase("game.by_card_events", "going by the card events, %(problem)s")
CARD_DIFFERS = Phrase(
    "game.card_differs", "the result's card at %(pos)s is not the one in that position's card event"
)
CARD_LEFT_OUT = Phrase(
    "game.card_left_out", "a card event dealt %(pos)s, but the complete result has no card there"
)
CARDS_REQUIRED = Phrase("game.cards_required", "cards are required in a complete result")
CARD_REQUIRED = Phrase("game.card_required", "%(pos)s is required in a complete result")
CARD = Phrase("game.card", "a card such as AS or 10H")
TIE_AT = Phrase("game.tie_at", "Tie, %(first)s to %(second)s")

# Baccarat
BANKER_WINS = Phrase("game.banker_wins", "Banker wins, %(banker)s to %(player)s")
PLAYER_WINS = Phrase("game.player_wins", "Player wins, %(player)s to %(banker)s")
FIELD_DIFFERS = Phrase("game.field_differs", "%(field)s is %(declared)s but the cards make it %(actual)s")
WINNER_AGAINST_TOTALS = Phrase(
    "game.winner_against_totals",
    'winner is "%(declared)s" but player %(player)s and banker %(banker)s make it "%(actual)s"',
)
PAIR_DIFFERS = Phrase(
    "game.pair_differs", "%(field)s is %(declared)s but %(first)s and %(second)s make it %(actual)s"
)
NO_DEAL = Phrase("game.no_deal", "no legal deal ends on player %(player)s and banker %(banker)s")
NO_DEAL_WITH = Phrase(
    "game.no_deal_with", "no legal deal with %(given)s ends on player %(player)s and banker %(banker)s"
)
WRONG_COUNT = Phrase(
    "game.wrong_count",
    "cardCount is %(declared)s but a deal that ends on player %(player)s and banker %(banker)s has "
    "%(actual)s cards",
)
WRONG_COUNT_WITH = Phrase(
    "game.wrong_count_with",
    "cardCount is %(declared)s but a deal with %(given)s that ends on player %(player)s and banker "
    "%(banker)s has %(actual)s cards",
)
OPENING_MISSING = Phrase("game.opening_missing", "a complete result needs P1, B1, P2 and B2")
PLAYER_NATURAL = Phrase("game.player_natural", "player has a natural %(total)s, so neither side may draw")
BANKER_NATURAL = Phrase("game.banker_natural", "banker has a natural %(total)s, so neither side may draw")
PLAYER_MUST_STAND = Phrase("game.player_must_stand", "player has %(total)s, so player must stand")
PLAYER_MUST_DRAW = Phrase("game.player_must_draw", "player has %(total)s, so player must draw")
BANKER_MUST_STAND = Phrase(
    "game.banker_must_stand", "banker has %(total)s and %(move)s, so banker must stand"
)
BANKER_MUST_DRAW = Phrase("game.banker_must_draw", "banker has %(total)s and %(move)s, so banker must draw")
PLAYER_STOOD = Phrase("game.player_stood", "player stood")
PLAYER_DREW_A = Phrase("game.player_drew_a", "player drew a %(rank)s")
PLAYER_DREW_AN = Phrase("game.player_drew_an", "player drew an %(rank)s")

# Dragon tiger
DRAGON_WINS = Phrase("game.dragon_wins", "Dragon wins")
TIGER_WINS = Phrase("game.tiger_wins", "Tiger wins")
TIE = Phrase("game.tie", "Tie")
DRAGON_WINS_AT = Phrase("game.dragon_wins_at", "Dragon wins, %(first)s to %(second)s")
TIGER_WINS_AT = Phrase("game.tiger_wins_at", "Tiger wins, %(first)s to %(second)s")
WINNER_AGAINST_RANKS = Phrase(
    "game.winner_against_ranks",
    'winner is "%(declared)s" but dragon\'s %(dragon)s against tiger\'s %(tiger)s makes it "%(actual)s"',
)
NOT_WITH_DRAGON = Phrase("game.not_with_dragon", 'winner cannot be "%(declared)s" with dragon\'s %(rank)s')
NOT_WITH_TIGER = Phrase("game.not_with_tiger", 'winner cannot be "%(declared)s" with tiger\'s %(rank)s')

# Niuniu
NO_SEAT_WINS = Phrase("game.no_seat_wins", "Banker beats every seat")
ONE_SEAT_WINS = Phrase("game.one_seat_wins", "Seat %(seat)s beats the banker")
SEATS_WIN = Phrase("game.seats_win", "Seats %(others)s and %(last)s beat the banker")
FIRST_CARD_LATE = Phrase("game.first_card_late", "F must be dealt first, but %(pos)s came before it")
DEALT_TWICE = Phrase("game.dealt_twice", "%(pos)s was dealt twice")
WRONG_ORDER = Phrase(
    "game.wrong_order", "F starts the deal at %(start)s, so %(pos)s was dealt out of turn after %(before)s"
)
OUT_OF_TURN = Phrase("game.out_of_turn", "%(pos)s was dealt out of turn after %(before)s")
SAME_CARD = Phrase("game.same_card", "%(first)s and %(second)s are the same card, but a round has one deck")
SPECIAL_HANDS_OFF = Phrase(
    "game.special_hands_off", "hands.%(hand)s is %(declared)s but special hands are off at this table"
)
HAND_DIFFERS = Phrase("game.hand_differs", "hands.%(hand)s is %(declared)s but its cards make it %(actual)s")
BEATEN_ON_CODE = Phrase(
    "game.beaten_on_code",
    'winners.%(seat)s is "%(declared)s" but %(winner)s beats %(loser)s, %(high)s to %(low)s',
)
BEATEN_ON_CARDS = Phrase(
    "game.beaten_on_cards",
    'winners.%(seat)s is "%(declared)s" but %(winner)s beats %(loser)s, on cards, at %(code)s each',
)
