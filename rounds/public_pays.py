"""A table's rules as its players read them: every way that each bet can end, and what it then returns."""

from fractions import Fraction

from msgspec import Struct

from rounds import public_state, table_settings
from rounds.games import GAMES
from tables.models import Table


class EndingView(Struct):
    when: str
    net: str
    returns: str


class SpotEndings(Struct):
    spot: str
    endings: list[EndingView]


class PaysView(Struct):
    spots: list[SpotEndings]
    special_hands: bool
    side_bets_close_at: int | None


def pays(table: Table) -> PaysView:
    """Return the rules of a table that is in the lobby, under the terms that its spots are offered on."""
    shown = public_state.last_shown(table)
    assert shown
    terms = table_settings.for_betting(shown.offer.terms)
    game = GAMES[terms.game]
    spots = []
    for spot in terms.open_spots(side_bets_closed=False):
        held = game.hold_multiple(spot, terms.rules)
        endings = game.endings(spot, terms.rules)
        views = [EndingView(when, _decimal(returns - held), _decimal(returns)) for when, returns in endings]
        spots.append(SpotEndings(spot, views))
    return PaysView(spots, bool(terms.special_hands), terms.side_bets_close_at)


def _decimal(times: Fraction) -> str:
    return f"{table_settings.as_decimal(times):f}"
