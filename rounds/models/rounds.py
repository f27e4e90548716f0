from typing import Any

import msgspec
from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils.translation import get_language, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from common import formats
from common.phrases import restore
from rounds import phrases
from rounds.games import GAMES
from rounds.games.base import Dealt, Game
from rounds.labels import CANCEL_REASONS
from tables.models import Source, SourceTable, Table, Terms


class Shoe(models.Model):
    source_table = models.ForeignKey(SourceTable, models.PROTECT, related_name="shoes", db_index=False)
    key = models.CharField(max_length=64)
    started_at = models.DateTimeField(
        null=True, help_text="Null if only corrections and cancels have named it."
    )
    #: Null if the source has not said.
    decks = models.PositiveSmallIntegerField(null=True)
    #: The cards that it has dealt more often than its decks hold, as last counted. Null if there are none.
    overdrawn = models.JSONField(null=True)

    class Meta:
        verbose_name = _("shoe")
        verbose_name_plural = _("shoes")
        constraints = [models.UniqueConstraint(fields=["source_table", "key"], name="one_shoe_per_key")]
        indexes = [models.Index(fields=["id"], condition=Q(overdrawn__isnull=False), name="shoe_overdrawn")]

    def __str__(self) -> str:
        return self.key


class Status(models.TextChoices):
    BETTING = "betting", pgettext_lazy("round status", "Betting")
    CLOSED = "closed", pgettext_lazy("round status", "Closed")
    HELD = "held", pgettext_lazy("round status", "Held")
    SETTLED = "settled", pgettext_lazy("round status", "Settled")
    CANCELLED = "cancelled", pgettext_lazy("round status", "Cancelled")


#: The rounds that can have open bets: they took bets, and have no outcome yet.
IN_PLAY = Q(revision=None, open_position__isnull=False)


class Round(models.Model):
    class Term(models.TextChoices):
        CLOSES_AT = "closes_at", _("the source's closesAt")
        BET_SECONDS = "bet_seconds", _("the betting time from the open")
        MAX_BET_SECONDS = "max_bet_seconds", _("the table's longest betting time")
        STOPPING_EVENT = "stopping_event", _("the first stopping event")

    source = models.ForeignKey(Source, models.PROTECT, related_name="rounds", db_index=False)
    source_table = models.ForeignKey(SourceTable, models.PROTECT, related_name="rounds", db_index=False)
    table = models.ForeignKey(Table, models.PROTECT, null=True, related_name="rounds", db_index=False)
    #: Null if the source table was unbound when the round began.
    terms = models.ForeignKey(Terms, models.PROTECT, null=True, related_name="+", db_index=False)
    game = models.CharField(max_length=16)
    shoe = models.ForeignKey(Shoe, models.PROTECT, related_name="rounds", db_index=False)
    number = models.PositiveIntegerField()
    #: Null for a round known only from a snapshot's history.
    key = models.CharField(max_length=128, null=True)  # noqa: DJ001
    status = models.CharField(max_length=9, choices=Status, default=Status.CLOSED)
    dealer_id = models.CharField(max_length=64, blank=True)
    dealer_name = models.CharField(max_length=128, blank=True)
    last_in_shoe = models.BooleanField(default=False)
    created_at = models.DateTimeField(db_index=True)

    #: The position of the event that opened betting. Null for a round that never took bets.
    open_position = models.BigIntegerField(null=True)
    cutoff = models.DateTimeField(null=True)
    cutoff_term = models.CharField(max_length=16, choices=Term, blank=True)
    cutoff_unknown = models.BooleanField(default=False)
    stopped_at = models.DateTimeField(null=True, help_text="The time of its earliest stopping event.")
    result_due_at = models.DateTimeField(null=True)

    #: `[pos, card, face down]` for each `card` event, in order. Players get `public_state.cards` instead.
    dealt = models.JSONField(default=list)
    #: The indexes in `dealt` before which we know that cards may have been missed.
    deal_gaps = models.JSONField(null=True)
    #: The effective outcome: a result if settled, a cancel if cancelled.
    revision = models.ForeignKey("Revision", models.PROTECT, null=True, related_name="+", db_index=False)
    #: That revision's `outcome`, and the source's `rev` that it is based on.
    outcome = models.JSONField(null=True)
    rev = models.PositiveIntegerField(null=True)
    held_at = models.DateTimeField(null=True)
    settled_at = models.DateTimeField(null=True, help_text="When it was first settled or cancelled.")
    disputed = models.BooleanField(default=False)
    decided = models.BooleanField(default=False, help_text="Finance has decided it.")

    class Meta:
        verbose_name = _("round")
        verbose_name_plural = _("rounds")
        constraints = [
            models.UniqueConstraint(fields=["key", "source_table"], name="one_round_per_key"),
            models.CheckConstraint(
                condition=Q(status__in=["settled", "cancelled"], revision__isnull=False)
                | Q(status__in=["betting", "closed", "held"], revision=None),
                name="finished_round_has_outcome",
            ),
        ]
        indexes = [
            models.Index(fields=["shoe", "number"], name="round_by_shoe"),
            models.Index(fields=["table", "id"], name="round_by_table"),
            models.Index(fields=["source_table", "id"], name="round_by_stream"),
            models.Index(
                fields=["result_due_at"], condition=Q(status="closed"), name="round_awaiting_result"
            ),
            models.Index(fields=["source_table"], condition=IN_PLAY, name="round_in_play"),
            models.Index(fields=["status", "id"], condition=~Q(status="settled"), name="round_not_settled"),
        ]

    def __str__(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> str:
        return self.key or phrases.ROUND(shoe=self.shoe, number=self.number)

    @property
    def rulebook(self) -> Game[Any]:
        return GAMES[self.game]

    @property
    def is_finished(self) -> bool:
        return self.status in (Status.SETTLED, Status.CANCELLED)

    @property
    def card_events(self) -> list[Dealt]:
        return [Dealt(pos, card) for pos, card, _face_down in self.dealt]

    def read(self, stored: object) -> Any:
        """Convert a stored result or outcome to its game's result type."""
        return msgspec.convert(stored, self.rulebook.result_type)


class Origin(models.TextChoices):
    RESULT = "result", pgettext_lazy("revision origin", "Result")
    CORRECTION = "correction", pgettext_lazy("revision origin", "Correction")
    SNAPSHOT = "snapshot", pgettext_lazy("revision origin", "Snapshot")
    CANCEL = "cancel", pgettext_lazy("revision origin", "Cancel")
    BY_HAND = "by_hand", pgettext_lazy("revision origin", "entered by hand")
    VOID = "void", pgettext_lazy("revision origin", "Void")


#: Every revision except a consistent first result.
UNUSUAL = ~Q(origin="result", problem="", conflict=False)


class Revision(models.Model):
    """One version of how a round ended, whether or not it took effect."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="revisions")
    origin = models.CharField(max_length=10, choices=Origin)
    rev = models.PositiveIntegerField(null=True)
    seq = models.BigIntegerField(null=True, help_text="Of the event that brought it.")
    complete = models.BooleanField(default=False)
    result = models.JSONField(null=True, help_text="As declared.")
    outcome = models.JSONField(null=True, help_text="What bets would be settled on.")
    problem = models.TextField(blank=True, help_text="Why it cannot be true.")
    problem_phrase = models.JSONField(null=True, editable=False)
    conflict = models.BooleanField(default=False, help_text="It contradicts what was sent before it.")
    reason = models.TextField(blank=True)
    by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    created_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["created_at"], condition=UNUSUAL, name="unusual_revision")]

    def __str__(self) -> str:
        return _("rev %(number)s") % {"number": self.rev} if self.rev else self.get_origin_display()

    def get_problem_display(self) -> str:
        return formats.stored(self.problem, self.problem_phrase)

    def get_reason_display(self) -> str:
        """Return the reason. A cancel's begins with the feed's code, which is English, and is translated."""
        code, _colon, note = self.reason.partition(": ")
        if self.origin != Origin.CANCEL or code not in CANCEL_REASONS or get_language() in (None, "en"):
            return self.reason
        return formats.labelled(CANCEL_REASONS[code], note)

    @property
    def problem_text(self) -> str:
        """Return the problem with its code and values, for another phrase to hold."""
        return restore(self.problem, self.problem_phrase)

    @property
    def cancels(self) -> bool:
        return self.origin in (Origin.CANCEL, Origin.VOID)
