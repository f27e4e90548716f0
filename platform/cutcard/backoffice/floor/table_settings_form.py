"""A table's settings as a form. `rounds.table_settings` has their names and limits; this adds the labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from django import forms
from django.forms import BoundField
from django.utils.text import capfirst, format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext, pgettext, pgettext_lazy

from common.formats import listed, translated
from cutcard.backoffice.kit.actions import ReasonForm
from cutcard.backoffice.kit.blackjack_labels import COMBINATIONS, SIDE_BETS
from rounds import decks, table_settings
from rounds.games import GAMES, blackjack
from rounds.table_settings import Settings, SpotTerms, TableTerms
from settlement import playable_stakes
from tables.models import Table

LABELS = {
    "margin_ms": (
        gettext_lazy("Safety margin (ms)"),
        gettext_lazy("Betting stops this long before the source says that it does."),
    ),
    "bet_seconds": (gettext_lazy("Betting time (s)"), gettext_lazy("For a source that sends no countdown.")),
    "max_bet_seconds": (gettext_lazy("Longest betting time (s)"), gettext_lazy("Whatever the source says.")),
    "result_timeout_seconds": (
        gettext_lazy("Wait for a result (s)"),
        gettext_lazy("After this long the round is held."),
    ),
    "side_bets_close_at": (
        gettext_lazy("Side bets close at round"),
        gettext_lazy("Of each shoe. Leave empty to keep them open."),
    ),
    "max_exposure": (
        gettext_lazy("Cap on one spot"),
        gettext_lazy("The most that it may cost the house in a round, in base units. Empty for no cap."),
    ),
    "special_hands": (
        gettext_lazy("Special hands"),
        gettext_lazy("The studio must read hands the same way."),
    ),
    "ask_road": (gettext_lazy("Ask roads"), gettext_lazy("Show players what the next result would add.")),
    "soft_17": (gettext_lazy("Dealer's soft 17"), ""),
    "blackjack_pays": (gettext_lazy("Blackjack pays"), ""),
    "dealer_blackjack_takes": (gettext_lazy("Dealer's blackjack takes"), ""),
    "min_certainty": (
        gettext_lazy("Least certainty"),
        gettext_lazy("From 0 to 1. A person looks at a card read with less."),
    ),
    "chip_detection": (
        gettext_lazy("Chip detection"),
        gettext_lazy("What the camera reads. What it never reads is not checked, and is no finding."),
    ),
    "smallest_chip": (
        gettext_lazy("Smallest chip"),
        gettext_lazy("Winnings are rounded to it. Leave empty for the currency's smallest unit."),
    ),
    "rounding": (gettext_lazy("Rounding of winnings"), ""),
    **{
        f"{combination}_pays": (
            format_lazy(
                gettext_lazy("{bet}: {combination} pays"),
                bet=SIDE_BETS[bet],
                combination=COMBINATIONS[combination],
            ),
            gettext_lazy("To 1."),
        )
        for bet, combinations in blackjack.SIDE_BETS.items()
        for combination in combinations
    },
}
CHOICES = {
    "soft_17": {"stand": pgettext_lazy("dealer", "Stands"), "hit": pgettext_lazy("dealer", "Hits")},
    "blackjack_pays": {"3:2": gettext_lazy("3 to 2"), "6:5": gettext_lazy("6 to 5")},
    "dealer_blackjack_takes": {
        "all": pgettext_lazy("that a dealer's blackjack takes", "All bets"),
        "original": gettext_lazy("The original bet only"),
    },
    "chip_detection": {
        "values": gettext_lazy("Each chip's value"),
        "stacks": gettext_lazy("Stacks only: amounts are not checked"),
        "none": gettext_lazy("None: payouts are not checked"),
    },
    "rounding": {
        "down": pgettext_lazy("rounding", "Down"),
        "nearest": pgettext_lazy("rounding", "To the nearest"),
        "up": pgettext_lazy("rounding", "Up"),
    },
}
#: The lines of the pay tables that have several.
PAY_LINES = {
    "win": pgettext_lazy("line of a pay table", "win"),
    "with_six": pgettext_lazy("line of a pay table", "with six"),
    "two_cards": pgettext_lazy("line of a pay table", "two cards"),
    "three_cards": pgettext_lazy("line of a pay table", "three cards"),
    "natural": pgettext_lazy("line of a pay table", "natural"),
}
#: What a screen reader calls a spot's fields, which have only their columns' headings on the page.
SPOT_PARTS = {
    "enabled": gettext_lazy("%(spot)s enabled"),
    "min": gettext_lazy("%(spot)s min"),
    "max": gettext_lazy("%(spot)s max"),
    "pays": gettext_lazy("%(spot)s pays"),
}
OPTIONAL = ("side_bets_close_at", "max_exposure", "smallest_chip")


class SpotLine(NamedTuple):
    name: str
    label: str
    terms: SpotTerms
    edge_percent: float
    #: As the table's page shows them: the least and the most stake, and each line's label with its odds.
    limits: Sequence[Decimal] = ()
    pays: Sequence[tuple[str, Decimal]] = ()


@dataclass
class SpotFields:
    line: SpotLine
    enabled: BoundField
    min: BoundField
    max: BoundField
    pays: list[BoundField]
    #: At the odds as they are typed. None if those cannot be read, or if the spot is not offered.
    edge_percent: float | None = None

    @property
    def errors(self) -> list[object]:
        return [error for field in (self.min, self.max, *self.pays) for error in field.errors]


def general(settings: Settings) -> dict[str, Any]:
    """Return the settings that belong to no spot, without those that this game does not use."""
    flat = table_settings.flatten(settings)
    if isinstance(settings, TableTerms):
        del flat["ask_road" if GAMES[settings.game].hands else "special_hands"]
    return {name: flat[name] for name in LABELS if name in flat}


def labelled_values(settings: Settings) -> dict[str, object]:
    def text(name: str, value: Any) -> object:
        if value is None or isinstance(value, bool):
            return pgettext("switch", "On") if value else pgettext("switch", "Off")
        return CHOICES.get(name, {}).get(value, value)

    return {str(LABELS[name][0]): text(name, value) for name, value in general(settings).items()}


def spot_lines(settings: Settings, deck_count: int | None = None) -> list[SpotLine]:
    if not isinstance(settings, TableTerms):
        return []
    game = GAMES[settings.game]
    odds = settings.odds(deck_count)
    lines = []
    for name, spot in game.spots.items():
        terms = settings.spots[name]
        limits = [round(each, table_settings.AMOUNT_PLACES) for each in (terms.min, terms.max)]
        pays = [(_pay_line(line), terms.pays[line]) for line in spot.pays]
        lines.append(SpotLine(name, spot.label, terms, float(100 * odds[name].edge), limits, pays))
    return lines


def edges_note(settings: Settings, deck_count: int | None) -> str:
    """Say how many decks the house edges are for. A game with no shoe has nothing to say."""
    if not isinstance(settings, TableTerms) or not GAMES[settings.game].has_shoe:
        return ""
    if deck_count is None:
        note = _("The studio has not said how many decks it uses, so the edges are for %(count)s.")
        return note % {"count": GAMES[settings.game].decks}
    return ngettext(
        "The edges are for this table's %(count)s deck.",
        "The edges are for this table's %(count)s decks.",
        deck_count,
    ) % {"count": deck_count}


class SettingsForm(ReasonForm):
    """Edits a table's settings. `changes` in its cleaned data has those that differ from the stored ones."""

    name = forms.CharField(
        label=gettext_lazy("Name"),
        max_length=128,
        required=False,
        help_text=gettext_lazy("Leave empty for the source's own name."),
    )

    def __init__(self, table: Table, data: Any) -> None:
        super().__init__(data)
        self.settings = table_settings.load(table.terms_id)
        self.decks = decks.of_stream(table.source_table_id)
        self.edges_note = edges_note(self.settings, self.decks)
        self.fields["name"].initial = table.name
        if isinstance(self.settings, TableTerms):
            self.fields["private"] = forms.BooleanField(
                label=_("Private"),
                initial=table.private,
                help_text=_("Only operators that list it have it. This takes effect at once."),
                required=False,
            )
        of_spots = {
            name: value for name, value in table_settings.flatten(self.settings).items() if "." in name
        }
        for name, value in (general(self.settings) | of_spots).items():
            self.fields[name] = _field(name, value)
        for name in of_spots:
            self._label_spot_field(name)

    def _label_spot_field(self, name: str) -> None:
        assert isinstance(self.settings, TableTerms)
        spot, part, *line = name.split(".")
        field = self.fields[name]
        field.label = _pay_line(*line) if line else ""
        label = SPOT_PARTS[part] % {"spot": pgettext("game", GAMES[self.settings.game].spots[spot].label)}
        field.widget.attrs["aria-label"] = listed(filter(None, [label, field.label]))

    def clean(self) -> None:
        changed = set(self.changed_data) - {"name", "private", "reason"}
        changes = {name: value for name, value in self.cleaned_data.items() if name in changed}
        self.cleaned_data["changes"] = changes
        try:
            revised = table_settings.revise(self.settings, changes, decks=self.decks)
            playable_stakes.check_settings(self.settings, revised)
        except table_settings.BadSetting as bad:
            self.add_error(bad.name, _("%(clause)s.") % {"clause": capfirst(translated(bad.rule))})

    @property
    def general(self) -> list[BoundField]:
        return [self[name] for name in ("name", "private", *general(self.settings)) if name in self.fields]

    @property
    def spots(self) -> Iterator[SpotFields]:
        for line in spot_lines(self.settings, self.decks):
            pays = [self[name] for name in self.fields if name.startswith(f"{line.name}.pays")]
            enabled, least, most = (self[f"{line.name}.{part}"] for part in ("enabled", "min", "max"))
            yield SpotFields(
                line, enabled, least, most, pays, self._edge(line, pays) if enabled.value() else None
            )

    def _edge(self, line: SpotLine, pays: list[BoundField]) -> float | None:
        """Return one spot's edge from its own fields, so that a mistake elsewhere cannot change it."""
        fields = [*pays, *(self[name] for name in ["special_hands"] if name in self.fields)]
        try:
            typed = table_settings.revise(
                self.settings,
                {each.name: each.field.clean(each.value()) for each in fields},
                decks=self.decks,
            )
        except (forms.ValidationError, table_settings.BadSetting):
            return None
        return next(each.edge_percent for each in spot_lines(typed, self.decks) if each.name == line.name)


def _pay_line(line: str) -> str:
    if line.startswith("by_"):
        return pgettext("line of a pay table", "by %(points)s") % {"points": line.removeprefix("by_")}
    return str(PAY_LINES.get(line, line))


def _field(name: str, value: object) -> forms.Field:
    label, help_text = LABELS.get(name, ("", ""))
    options: dict[str, Any] = {"label": label, "help_text": help_text, "initial": value}
    options["required"] = name not in OPTIONAL and not isinstance(value, bool)
    field: forms.Field
    if name in CHOICES:
        field = forms.ChoiceField(choices=CHOICES[name], **options)
    elif isinstance(value, bool):
        field = forms.BooleanField(**options)
    elif isinstance(value, float) or name == "smallest_chip":
        field = forms.FloatField(**options)
    elif isinstance(value, Decimal) or name == "max_exposure":
        field = forms.DecimalField(max_digits=20, **options)
    else:
        field = forms.IntegerField(**options)
    return field
