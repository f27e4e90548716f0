from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from common import formats
from common.phrases import Text
from rounds.models import BlackjackFinding, Revision, Round
from settlement import phrases
from settlement.models.accounts import Player
from settlement.models.proposals import Proposal
from tables.models import Source, SourceTable


class Dispute(models.Model):
    """A question about money, for finance."""

    class Kind(models.TextChoices):
        HELD = "held", pgettext_lazy("dispute kind", "held round")
        CORRECTION = "correction", pgettext_lazy("dispute kind", "Correction")
        CONTEST = "contest", pgettext_lazy("dispute kind", "player's contest")
        FINDING = "finding", pgettext_lazy("dispute kind", "blackjack finding")
        STAFF = "staff", pgettext_lazy("dispute kind", "staff report")

    kind = models.CharField(max_length=10, choices=Kind)
    source_table = models.ForeignKey(SourceTable, models.PROTECT, related_name="disputes")
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="disputes")
    finding = models.OneToOneField(BlackjackFinding, models.PROTECT, null=True, related_name="dispute")
    player = models.ForeignKey(Player, models.PROTECT, null=True, related_name="contests")
    code = models.CharField(max_length=40)
    cause = models.TextField(help_text="One line for each thing that has brought it here. For staff only.")
    cause_phrase = models.JSONField(null=True, editable=False)
    at_stake = models.BigIntegerField(help_text="In hundredths of a base unit.")
    needs_finance = models.BooleanField(default=True, help_text="No later result can close it by itself.")
    opened_at = models.DateTimeField()
    #: Null unless staff opened it.
    opened_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    alerted_at = models.DateTimeField(null=True, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    closed_at = models.DateTimeField(null=True)
    resolution = models.TextField(blank=True)
    resolution_phrase = models.JSONField(null=True, editable=False)
    answer = models.TextField(blank=True, help_text="What a player who contested is told.")
    answer_phrase = models.JSONField(null=True, editable=False)

    class Meta:
        verbose_name = _("dispute")
        verbose_name_plural = _("disputes")
        permissions = [("open_dispute", "Can open a dispute on a round")]
        constraints = [
            models.UniqueConstraint(
                fields=["round"], condition=Q(closed_at=None, player=None), name="one_open_dispute_per_round"
            ),
            models.UniqueConstraint(fields=["round", "player"], name="one_contest_per_player"),
        ]
        indexes = [
            models.Index(
                fields=["-at_stake", "opened_at"], condition=Q(closed_at=None), name="dispute_queue"
            ),
            models.Index(fields=["id"], condition=Q(alerted_at=None), name="dispute_to_alert"),
        ]

    def __str__(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> Text:
        return phrases.DISPUTE(id=self.pk)

    def get_cause_display(self) -> str:
        return formats.stored(self.cause, self.cause_phrase)

    def get_resolution_display(self) -> str:
        return formats.stored(self.resolution, self.resolution_phrase)

    def get_answer_display(self) -> str:
        return formats.stored(self.answer, self.answer_phrase)


class Decision(Proposal):
    """Finance's answer to a dispute. Above the threshold it waits here for a second person."""

    class Choice(models.TextChoices):
        KEEP = "keep", _("keep the result")
        ACCEPT = "accept", _("accept a revision")
        ENTER = "enter", _("enter a result by hand")
        VOID = "void", _("void the round")

    class State(models.TextChoices):
        PENDING = "pending", pgettext_lazy("proposal state", "Pending")
        APPLIED = "applied", pgettext_lazy("proposal state", "Applied")
        REJECTED = "rejected", pgettext_lazy("proposal state", "Rejected")
        LAPSED = "lapsed", pgettext_lazy("proposal state", "Lapsed")

    dispute = models.ForeignKey(Dispute, models.PROTECT, related_name="decisions")
    choice = models.CharField(max_length=6, choices=Choice)
    revision = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+")
    result = models.JSONField(null=True, help_text="As entered by hand.")
    clawback = models.BooleanField(default=True)
    answer = models.TextField(blank=True)
    basis = models.CharField(max_length=32, help_text="Names the state of the round that it was made on.")
    state = models.CharField(max_length=8, choices=State, default=State.PENDING)
    # These three are indexed differently from a proposal's.
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField()
    second = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dispute"],
                condition=Q(state__in=["pending", "applied"]),
                name="one_decision_per_dispute",
            ),
            models.CheckConstraint(
                condition=~Q(state="applied") | Q(second=None) | ~Q(second=F("by")), name="second_is_another"
            ),
        ]
        indexes = [models.Index(fields=["by"], condition=Q(rejection_unread=True), name="decision_unread")]

    def __str__(self) -> str:
        return f"{self.dispute}: {self.get_choice_display()}"


class Correction(models.Model):
    """A revision that took effect on a round that was already settled or held."""

    source = models.ForeignKey(Source, models.PROTECT, related_name="+", db_index=False)
    round = models.ForeignKey(Round, models.PROTECT, related_name="corrections")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+", db_index=False)
    decision = models.ForeignKey(Decision, models.PROTECT, null=True, related_name="+", db_index=False)
    moved = models.BigIntegerField(help_text="In hundredths of a base unit, rounded up.")
    at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Correction of {self.round}"


class Note(models.Model):
    """What staff tell each other about a dispute. No player sees it."""

    dispute = models.ForeignKey(Dispute, models.PROTECT, related_name="notes")
    text = models.TextField()
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField()

    class Meta:
        verbose_name = _("note")
        verbose_name_plural = _("notes")

    def __str__(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> Text:
        return phrases.NOTE(dispute=self.dispute)
