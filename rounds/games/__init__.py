"""The rules of the games, in plain Python."""

from typing import Any

from rounds.games.baccarat import Baccarat
from rounds.games.base import Game
from rounds.games.dragon_tiger import DragonTiger
from rounds.games.niuniu import Niuniu

#: The games that take bets, by their name in the feed.
GAMES: dict[str, Game[Any]] = {game.name: game for game in (Baccarat(), DragonTiger(), Niuniu())}
