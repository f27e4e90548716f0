"""The two kinds of table. A table's game decides its kind, and this is the one place that says how."""

from enum import Enum, auto

from rounds.games import GAMES, blackjack


class TableKind(Enum):
    #: A studio streams its events. It is in the lobby, and players bet on it through the API.
    ONLINE_BETS = auto()
    #: A camera reports its rounds. The bets are physical chips, and no wallet changes.
    CAMERA = auto()

    @property
    def games(self) -> tuple[str, ...]:
        return tuple(GAMES) if self is TableKind.ONLINE_BETS else (blackjack.GAME,)

    @classmethod
    def all_games(cls) -> list[str]:
        return [game for kind in cls for game in kind.games]

    @classmethod
    def of(cls, game: str) -> "TableKind | None":
        """Return the kind of table that deals a game, or None for a game that is not known."""
        return next((kind for kind in cls if game in kind.games), None)
