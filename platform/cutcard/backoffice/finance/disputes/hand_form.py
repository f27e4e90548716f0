"""The card pickers of a result that finance enters by hand."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from common.errors import Refusal
from cutcard.backoffice.kit.templatetags.cards import SUITS
from rounds.games.cards import DECK, rank, suit
from rounds.models import Round
from settlement.disputes import choices
from settlement.disputes.choices import Option

CARDS = [("", "—"), *((card, rank(card) + SUITS[suit(card)][0]) for card in DECK)]


class HandForm(forms.Form):
    """A result's cards, by position.

    The address has the cards that were last previewed. A posted decision also has the pickers as they stood.
    If those differ, they are what the person means, and `is_previewed` is false.
    """

    def __init__(self, request: HttpRequest, round_: Round, initial: Any = None) -> None:
        positions = round_.rulebook.positions
        previewed = {pos: request.GET.get(pos, "") for pos in positions} if "by_hand" in request.GET else None
        picked = {pos: request.POST[pos] for pos in positions if pos in request.POST}
        in_use = picked and (previewed or "by_hand" in request.POST)
        super().__init__(picked if in_use else previewed, initial=picked or initial)
        self.is_previewed = not in_use or picked == previewed
        self.round = round_
        self.option: Option | None = None
        for position in positions:
            label = _("Card %(position)s") % {"position": position}
            self.fields[position] = forms.ChoiceField(
                choices=CARDS,
                required=False,
                widget=forms.Select({"aria-label": label, "form": "decision"}),
            )
        self.is_valid()

    def clean(self) -> None:
        if self.errors:
            raise forms.ValidationError(_("Choose each card from its list."))
        cards = {position: card for position, card in self.cleaned_data.items() if card}
        try:
            self.option = choices.by_hand(self.round, choices.result_of(self.round, cards), timezone.now())
        except Refusal as refusal:
            raise forms.ValidationError(refusal.detail) from None

    @property
    def query(self) -> str:
        """Return the query string that previews these cards."""
        return urlencode({"by_hand": 1, **self.data}) if self.is_bound else ""

    def hands(self) -> dict[str, list[forms.BoundField]]:
        return {name: [self[pos] for pos in places] for name, places in self.round.rulebook.layout.items()}
