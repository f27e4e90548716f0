from settlement.admin import (  # noqa: F401  # noqa: F401
    adjustments,
    blackjack,
    books,
    currencies,
    disputes,
    operators,
    players,
    rounds,
    sources,
)
