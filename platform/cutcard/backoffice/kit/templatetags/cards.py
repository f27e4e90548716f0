"""Template tags that draw playing cards."""

from collections.abc import Mapping
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from rounds.games.base import Game
from rounds.games.cards import DECK, rank, suit

register = template.Library()

SUITS = {"S": ("♠", "spades"), "H": ("♥", "hearts"), "D": ("♦", "diamonds"), "C": ("♣", "clubs")}
CARD_NAMES = {
    "S": gettext_lazy("%(rank)s of spades"),
    "H": gettext_lazy("%(rank)s of hearts"),
    "D": gettext_lazy("%(rank)s of diamonds"),
    "C": gettext_lazy("%(rank)s of clubs"),
}


@register.simple_tag
def card(code: str | None, different: bool = False, small: bool = False) -> str:
    """Draw a card's face, or its back for None."""
    classes = "cc-card" + " cc-card-different" * bool(different) + " cc-card-small" * bool(small)
    if code is None or code not in DECK:
        return format_html(
            '<span class="{} cc-card-back" role="img" aria-label="{}"></span>', classes, _("face down")
        )
    symbol, suit_class = SUITS[suit(code)]
    name = CARD_NAMES[suit(code)] % {"rank": rank(code)}
    if different:
        name = _("%(card)s, differs") % {"card": name}
    return format_html(
        '<span class="{} cc-{}" role="img" aria-label="{}"><b>{}</b><i>{}</i></span>',
        *(classes, suit_class, name, rank(code), symbol),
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
