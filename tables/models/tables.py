from django.conf import settings
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from common import formats, names
from common.phrases import Text
from tables import phrases
from tables.models.sources import Source


class SourceTable(models.Model):
    """A table as its source names it. Its id is also the id of its stream."""

    source = models.ForeignKey(
        Source, models.PROTECT, related_name="source_tables", db_index=False, verbose_name=_("source")
    )
    name = models.CharField(max_length=64)
    game = models.CharField(max_length=16, blank=True, help_text="As its latest event has it.")
    discovered_at = models.DateTimeField()
    #: Set while an admin does not want to hear of it. Binding it clears this.
    dismissed_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = _("source table")
        verbose_name_plural = _("source tables")
        constraints = [models.UniqueConstraint(fields=["source", "name"], name="one_table_per_name")]

    def __str__(self) -> str:
        return f"{self.source} / {self.name}"


class Terms(models.Model):
    """A complete copy of a table's settings. It is never edited, so a round keeps those it opened with."""

    digest = models.CharField(max_length=32, primary_key=True)
    settings = models.JSONField()

    class Meta:
        verbose_name_plural = "terms"

    def __str__(self) -> str:
        return self.digest


class Miss(models.TextChoices):
    """Why a round took no bets, when it should have."""

    MARGIN = "margin", gettext_noop("the safety margin was as long as what was left of its countdown")
    LATE = "late", gettext_noop("its countdown had ended when it arrived")
    BARRED = "barred", gettext_noop("an event that ends betting had been rejected before it opened")
    NO_OPENING = "no_opening", gettext_noop("no round.open was accepted for it")
    OUT_OF_ORDER = (
        "out_of_order",
        gettext_noop("it opened after a later round, which a restart of the stream cures"),
    )
    STOPPED_AT_ONCE = (
        "stopped_at_once",
        gettext_noop("an event ended its betting within the safety margin of its opening"),
    )


class Table(models.Model):
    """A table as players see it. It gets its rounds from the source table that it is bound to."""

    code = models.CharField(
        max_length=64,
        unique=True,
        validators=[
            RegexValidator(
                r"^(?!\.+\Z)[A-Za-z0-9_.:-]+\Z",
                _("Use letters, digits and _ . : - alone, and not only dots."),
            )
        ],
    )
    name = models.CharField(max_length=128, blank=True, help_text="Leave empty for the source's own name.")
    game = models.CharField(max_length=16)
    private = models.BooleanField(default=False, help_text="Only operators that list it have it.")
    terms = models.ForeignKey(Terms, models.PROTECT, related_name="+", db_index=False)
    source_table = models.OneToOneField(SourceTable, models.PROTECT, null=True, related_name="table")
    bound_at = models.DateTimeField(null=True)
    #: What players were last shown (`public_state.Shown`), as of `version`. Empty if it is not in the lobby.
    shown = models.TextField(editable=False, default="")
    version = models.BigIntegerField(editable=False, default=0)
    #: Why its latest round took no bets, and how many in a row before it took none (`missed_rounds`).
    missed = models.CharField(max_length=16, choices=Miss, blank=True, editable=False)
    missed_before = models.PositiveIntegerField(editable=False, default=0)
    #: When its latest round began, or the studio opened it. Null while the studio has it closed.
    round_due_since = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = _("table")
        verbose_name_plural = _("tables")

    def __str__(self) -> str:
        return self.code

    def clean(self) -> None:
        names.require_distinct(self, "code")


class Pause(models.Model):
    """Stops bets on a table, on a source or (if both are null) everywhere, for as long as the row exists."""

    table = models.OneToOneField(Table, models.CASCADE, null=True, related_name="pause")
    source = models.OneToOneField(Source, models.CASCADE, null=True, related_name="pause")
    reason = models.CharField(max_length=500)
    reason_phrase = models.JSONField(null=True, editable=False)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField()

    class Meta:
        verbose_name = _("pause")
        verbose_name_plural = _("pauses")
        constraints = [
            models.CheckConstraint(condition=Q(table=None) | Q(source=None), name="pause_one_thing")
        ]

    def __str__(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> Text:
        paused = self.table or self.source
        return phrases.PAUSE_OF(name=paused) if paused else phrases.PAUSE_OF_EVERYTHING()

    def get_reason_display(self) -> str:
        return formats.stored(self.reason, self.reason_phrase)

    def covers(self, table: Table, source_id: int) -> bool:
        return self.table_id in (None, table.pk) and self.source_id in (None, source_id)
