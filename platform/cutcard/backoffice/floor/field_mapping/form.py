"""A field mapping as a form. `rounds.blackjack.field_mapping` has its rules; this adds the labels."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from common.formats import translated
from common.parsing import BadShape
from cutcard.backoffice.kit.actions import ReasonForm
from rounds.blackjack import field_mapping, phrases
from rounds.blackjack.field_mapping import FIELDS, FieldMapping
from rounds.blackjack.message import MAX_TEXT

KINDS = {
    "round": pgettext_lazy("object in a message", "The message"),
    "dealer": pgettext_lazy("object in a message", "The dealer"),
    "player": pgettext_lazy("object in a message", "A seat"),
    "hand": pgettext_lazy("object in a message", "A hand"),
    "card": pgettext_lazy("object in a message", "A card"),
    "chip_stack": pgettext_lazy("object in a message", "A stack of chips"),
    "chip": pgettext_lazy("object in a message", "A chip"),
    "side_bet": pgettext_lazy("object in a message", "A side bet in a list"),
    "diagnostic": pgettext_lazy("object in a message", "A warning"),
    "tracking": pgettext_lazy("object in a message", "Tracking"),
    "phase_change": pgettext_lazy("object in a message", "A change of phase in a list"),
    "timestamp": pgettext_lazy("object in a message", "A timestamp"),
    "bill": pgettext_lazy("object in a message", "A banknote"),
}
#: The fields that most cameras have, and that decide money. The others are folded away.
MAIN_FIELDS = {
    "round.id": gettext_lazy("The round's UUID"),
    "round.phase": gettext_lazy("Says that the round is over"),
    "round.players": gettext_lazy("The list of seats"),
    "round.dealer": gettext_lazy("The dealer, or the dealer's hand"),
    "dealer.stack": gettext_lazy("The dealer's hand"),
    "player.stacks": gettext_lazy("Its hands"),
    "player.payout_stacks": gettext_lazy("The chips that it was paid"),
    "player.side_bets": gettext_lazy("Its side bets"),
    "hand.cards": gettext_lazy("Its cards"),
    "hand.main_bet_stacks": gettext_lazy("The chips bet on it"),
    "hand.back_bet_stacks": gettext_lazy("The chips bet behind it"),
    "hand.is_doubled": gettext_lazy("Whether it was doubled"),
    "hand.settled_early": gettext_lazy("A surrender, or even money"),
    "card.label": gettext_lazy("Which card it is"),
    "card.certainty": gettext_lazy("How sure the camera is, from 0 to 1"),
    "chip_stack.chips": gettext_lazy("Its chips"),
    "chip.currency": gettext_lazy("Its currency or token"),
    "chip.denomination": gettext_lazy("Its value, in whole units"),
}
#: The lists that have a line for each of the camera's names: a label, a help text and an example.
LISTS = {
    "cards": (
        gettext_lazy("Card labels"),
        gettext_lazy("One on each line: its name, =, and our card, rank or suit."),
        "DAME = Q\nHERZ = H\n37 = 10S",
    ),
    "side_bets": (
        gettext_lazy("Side bets"),
        gettext_lazy("One on each line: its name, =, and ours."),
        "PP = perfect_pairs\nP3 = 21+3",
    ),
    "words": (
        gettext_lazy("Phases and other words"),
        gettext_lazy("One on each line: its word, =, and our phase, early settlement or warning."),
        "FINISHED = ROUND_OVER\nFOLDED = SURRENDERED",
    ),
    "ignored": (
        gettext_lazy("Fields that hold no money"),
        gettext_lazy(
            "One on each line. A field that looks like money is a finding until it is mapped or listed."
        ),
        "",
    ),
}


class Group(NamedTuple):
    label: str
    fields: list[forms.BoundField]


class MappingForm(ReasonForm):
    """Edits a field mapping, which is `mapping` in its cleaned data."""

    def __init__(self, saved: FieldMapping, data: Any) -> None:
        super().__init__(data)
        self.saved = saved
        for kind, names in FIELDS.items():
            for key in (f"{kind}.{name}" for name in names):
                self.fields[key] = forms.CharField(
                    label=key,
                    help_text=MAIN_FIELDS.get(key, ""),
                    initial=saved.fields.get(key, ""),
                    required=False,
                    max_length=MAX_TEXT,
                    widget=forms.TextInput({"list": f"unused-{kind}", "autocomplete": "off"}),
                )
        for name, (label, help_text, example) in LISTS.items():
            entries = getattr(saved, name)
            lines = entries if name == "ignored" else map(" = ".join, entries.items())
            self.fields[name] = forms.CharField(
                label=label,
                help_text=help_text,
                initial="\n".join(lines),
                required=False,
                widget=forms.Textarea({"rows": 4, "placeholder": example, "translate": "no"}),
            )

    def clean(self) -> None:
        if set(self.errors) - {"reason"}:
            return
        typed = self.cleaned_data
        try:
            typed["mapping"] = field_mapping.parse(
                {
                    "fields": {key: name for key, name in typed.items() if "." in key},
                    "ignored": _lines(typed["ignored"]),
                    **{name: _pairs(name, typed[name]) for name in LISTS if name != "ignored"},
                }
            )
        except BadShape as bad:
            name = bad.path.partition(".")[0]
            error = _("%(clause)s.") % {"clause": translated(bad.message)}
            self.add_error(name if name in LISTS else None, error)

    @property
    def mapping(self) -> FieldMapping | None:
        """Return the mapping as it is typed, or None if that has a mistake."""
        if not self.is_bound:
            return self.saved
        self.is_valid()
        return self.cleaned_data.get("mapping")

    @property
    def mistakes(self) -> list[str]:
        return [str(error) for name, errors in self.errors.items() if name != "reason" for error in errors]

    @property
    def main_groups(self) -> list[Group]:
        return list(self._groups(main=True))

    @property
    def other_groups(self) -> list[Group]:
        return list(self._groups(main=False))

    @property
    def has_other_names(self) -> bool:
        return any(field.value() for group in self.other_groups for field in group.fields)

    @property
    def lists(self) -> list[forms.BoundField]:
        return [self[name] for name in LISTS]

    def _groups(self, *, main: bool) -> Iterator[Group]:
        for kind, names in FIELDS.items():
            keys = [f"{kind}.{name}" for name in names]
            if fields := [self[key] for key in keys if (key in MAIN_FIELDS) == main]:
                yield Group(str(KINDS[kind]), fields)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _pairs(name: str, text: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for line in _lines(text):
        theirs, _equals, ours = map(str.strip, line.replace("\N{FULLWIDTH EQUALS SIGN}", "=").rpartition("="))
        if not (theirs and ours):
            raise BadShape(name, phrases.NO_PAIR(line=line[:100]))
        if pairs.setdefault(theirs, ours) != ours:
            raise BadShape(name, phrases.MAPPED_TWICE(name=theirs))
    return pairs
