"""Template tags that draw playing cards."""

from collections.abc import Mapping
from typing import Any

from django import template
from django.utils.html import format_html

from rounds.games.base import Game
from rounds.games.cards import DECK, rank, suit

register = template.Library()

SUITS = {"S": ("♠", "spades"), "H": ("♥", "hearts"), "D": ("♦", "diamonds"), "C": ("♣", "clubs")}


@register.simple_tag
def card(code: str | None, different: bool = False, small: bool = False) -> str:
    """Draw a card's face, or its back for None."""
    classes = "cc-card" + " cc-card-different" * bool(different) + " cc-card-small" * bool(small)
    if code is None or code not in DECK:
        return format_html('<span class="{} cc-card-back" role="img" aria-label="face down"></span>', classes)
    symbol, name = SUITS[suit(code)]
    return format_html(
        '<span class="{} cc-{}" role="img" aria-label="{} of {}{}"><b>{}</b><i>{}</i></span>',
        *(classes, name, rank(code), name, ", differs" if different else "", rank(code), symbol),
    )


@register.inclusion_tag("backoffice/kit/card_layout.html")
def layout(
    game: Game[Any],
    cards: Mapping[str, str | None],
    against: Mapping[str, str | None] | None = None,
    small: bool = False,
) -> dict[str, Any]:
    """Draw cards by position, as they lie on the table. Those that differ from `against` are marked."""
    hands = {
        name: [
            {
                "position": position,
                "dealt": position in cards,
                "card": cards.get(position),
                "different": bool(against and against.get(position) != cards.get(position)),
            }
            for position in positions
        ]
        for name, positions in game.layout.items()
    }
    return {"hands": hands, "small": small}
