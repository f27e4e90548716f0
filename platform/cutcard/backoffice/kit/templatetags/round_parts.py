"""The parts of a round that several pages show. None shows a face-down card before the round is over."""

from typing import Any, NamedTuple

from django import template
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from common.formats import translated
from cutcard.backoffice.kit.pages import operator_of
from cutcard.backoffice.kit.templatetags.backoffice import NOTHING, badge
from rounds import footage, labels, phrases, public_state, revisions, timeline
from rounds.models import Revision, Round, Status

register = template.Library()

TONES = {Status.BETTING: "good", Status.CLOSED: "info", Status.HELD: "bad", Status.CANCELLED: "warn"}


class RevisionCards(NamedTuple):
    revision: Revision
    in_effect: bool
    words: str
    cards: dict[str, str]
    #: The cards that its own are compared with.
    against: dict[str, str] | None


@register.filter
def game_label(game: str) -> str:
    return pgettext("game", phrases.GAME_LABELS.get(game, game)) if game else _("Not known yet")


@register.filter
def studio_status(status: str) -> str:
    return str(labels.TABLE_STATUSES[status])


@register.filter
def milliseconds(count: int) -> str:
    return _("%(count)s ms") % {"count": count}


@register.filter
def numbered(round_: Round) -> str:
    return _("Round %(number)s") % {"number": round_.number}


@register.filter
def result_words(round_: Round) -> str:
    return translated(round_.rulebook.describe(round_.read(round_.outcome))) if round_.outcome else ""


@register.filter
def visible_cards(round_: Round) -> dict[str, str | None]:
    if timeline.is_over(round_) and round_.status != Status.SETTLED:
        return dict(round_.card_events)
    return public_state.cards(round_)


@register.simple_tag(takes_context=True)
def cards_to_show(context: template.RequestContext, round_: Round) -> dict[str, str | None]:
    """Return the cards that the reader may see. An operator sees only what players do."""
    return public_state.cards(round_) if operator_of(context.request) else visible_cards(round_)


@register.simple_tag(takes_context=True)
def dealt_at(context: template.RequestContext, round_: Round) -> object:
    """Name a round's table. An operator is not told its source."""
    return (round_.table or NOTHING) if operator_of(context.request) else round_.source_table


@register.filter
def footage_url(round_: Round) -> str:
    return footage.url(round_) or ""


@register.simple_tag
def round_status(round_: Round) -> str:
    return badge(round_.get_status_display().lower(), TONES.get(Status(round_.status), "neutral"))


@register.inclusion_tag("backoffice/floor/rounds/events.html")
def round_timeline(round_: Round) -> dict[str, Any]:
    lines = timeline.of_round(round_)
    return {"lines": lines, "cut_short": len(lines) == timeline.MOST_EVENTS}


@register.inclusion_tag("backoffice/floor/rounds/revisions.html")
def revision_cards(round_: Round) -> dict[str, Any]:
    """Show every revision side by side, marked where it differs from the first that has cards."""
    game = round_.rulebook
    shown = []
    first: dict[str, str] | None = None
    for revision in revisions.for_round(round_) if timeline.is_over(round_) else []:
        result = None if revision.cancels else round_.read(revision.result)
        cards = game.cards(result) if result else {}
        words = translated(game.describe(result)) if result else _("All stakes are refunded")
        shown.append(RevisionCards(revision, revision.pk == round_.revision_id, words, cards, first))
        first = first or cards or None
    return {"game": game, "revisions": shown}
