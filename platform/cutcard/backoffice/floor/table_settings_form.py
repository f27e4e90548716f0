"""A table's settings as a form. `rounds.table_settings` has their names and limits; this adds the labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from django import forms
from django.forms import BoundField

from cutcard.backoffice.kit.actions import ReasonForm
from rounds import table_settings
from rounds.games import GAMES
from rounds.table_settings import Settings, SpotTerms, TableTerms
from settlement import playable_stakes
from tables.models import Table

LABELS = {
    "margin_ms": ("Safety margin (ms)", "Betting stops this long before the source says that it does."),
    "bet_seconds": ("Betting time (s)", "For a source that sends no countdown."),
    "max_bet_seconds": ("Longest betting time (s)", "Whatever the source says."),
    "result_timeout_seconds": ("Wait for a result (s)", "After this long the round is held."),
    "side_bets_close_at": ("Side bets close at round", "Of each shoe. Leave empty to keep them open."),
    "max_exposure": (
        "Cap on one spot",
        "The most that it may cost the house in a round, in base units. Empty for no cap.",
    ),
    "special_hands": ("Special hands", "The studio must read hands the same way."),
    "ask_road": ("Ask roads", "Show players what the next result would add."),
    "soft_17": ("Dealer's soft 17", ""),
    "blackjack_pays": ("Blackjack pays", ""),
    "dealer_blackjack_takes": ("Dealer's blackjack takes", ""),
    "min_certainty": (
        "Least certainty",
        "From 0 to 1. A person looks at a card read with less.",
    ),
}
CHOICES = {
    "soft_17": {"stand": "Stands", "hit": "Hits"},
    "blackjack_pays": {"3:2": "3 to 2", "6:5": "6 to 5"},
    "dealer_blackjack_takes": {"all": "All bets", "original": "The original bet only"},
}
OPTIONAL = ("side_bets_close_at", "max_exposure")


class SpotLine(NamedTuple):
    name: str
    label: str
    terms: SpotTerms
    edge_percent: float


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
            return "On" if value else "Off"
        return CHOICES.get(name, {}).get(value, value)

    return {LABELS[name][0]: text(name, value) for name, value in general(settings).items()}


def spot_lines(settings: Settings) -> list[SpotLine]:
    if not isinstance(settings, TableTerms):
        return []
    game = GAMES[settings.game]
    odds = game.odds(settings.rules)
    return [
        SpotLine(name, spot.label, settings.spots[name], float(100 * odds[name].edge))
        for name, spot in game.spots.items()
    ]


class SettingsForm(ReasonForm):
    """Edits a table's settings. `changes` in its cleaned data has those that differ from the stored ones."""

    name = forms.CharField(max_length=128, required=False, help_text="Leave empty for the source's own name.")

    def __init__(self, table: Table, data: Any) -> None:
        super().__init__(data)
        self.settings = table_settings.load(table.terms_id)
        self.fields["name"].initial = table.name
        if isinstance(self.settings, TableTerms):
            self.fields["private"] = forms.BooleanField(
                initial=table.private,
                help_text="Only operators that list it have it. This takes effect at once.",
                required=False,
            )
        of_spots = {
            name: value for name, value in table_settings.flatten(self.settings).items() if "." in name
        }
        for name, value in (general(self.settings) | of_spots).items():
            self.fields[name] = _field(name, value)

    def clean(self) -> None:
        changed = set(self.changed_data) - {"name", "private", "reason"}
        changes = {name: value for name, value in self.cleaned_data.items() if name in changed}
        self.cleaned_data["changes"] = changes
        try:
            playable_stakes.check_settings(self.settings, table_settings.revise(self.settings, changes))
        except table_settings.BadSetting as bad:
            self.add_error(bad.name, f"{bad.rule[0].upper()}{bad.rule[1:]}.")

    @property
    def general(self) -> list[BoundField]:
        return [self[name] for name in ("name", "private", *general(self.settings)) if name in self.fields]

    @property
    def spots(self) -> Iterator[SpotFields]:
        for line in spot_lines(self.settings):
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
                self.settings, {each.name: each.field.clean(each.value()) for each in fields}
            )
        except (forms.ValidationError, table_settings.BadSetting):
            return None
        return next(each.edge_percent for each in spot_lines(typed) if each.name == line.name)


def _field(name: str, value: object) -> forms.Field:
    line = name.partition(".pays.")[2].replace("_", " ")
    label, help_text = LABELS.get(name, (line, ""))
    options: dict[str, Any] = {"label": label, "help_text": help_text, "initial": value}
    options["required"] = name not in OPTIONAL and not isinstance(value, bool)
    field: forms.Field
    if name in CHOICES:
        field = forms.ChoiceField(choices=CHOICES[name], **options)
    elif isinstance(value, bool):
        field = forms.BooleanField(**options)
    elif isinstance(value, float):
        field = forms.FloatField(**options)
    elif isinstance(value, Decimal) or name == "max_exposure":
        field = forms.DecimalField(max_digits=20, **options)
    else:
        field = forms.IntegerField(**options)
    if name not in LABELS:
        field.widget.attrs["aria-label"] = name.replace(".", " ").replace("_", " ")
    return field
