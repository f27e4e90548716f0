from settlement.admin import (  # noqa: F401  # noqa: F401
    adjustments,
    books,
    currencies,
    disputes,
    operators,
    players,
    rounds,
    sources,
)
from settlement.admin import blackjack  # noqa: F401
