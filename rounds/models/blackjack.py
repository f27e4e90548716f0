"""Blackjack as a camera reports it. These rounds take no online bets, so they do not use `Round`."""

from functools import cached_property

import msgspec
from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from common import formats
from common.errors import Refusal
from common.phrases import Text, restore
from rounds import phrases
from rounds.blackjack.cards import with_fixes
from rounds.blackjack.decoding import decode
from rounds.blackjack.message import Message
from rounds.blackjack.outcome import Outcome
from rounds.blackjack.payout_check import seat_currencies
from rounds.models.field_mappings import MappingVersion, mapping_of
from tables.models import Incident, Source, SourceTable, Table, Terms

MESSAGE_DELETED = _("The camera's message was deleted because of its age, so its cards cannot be changed.")


class VisionMessage(models.Model):
    """A camera's message exactly as it arrived, valid or not. The camera never sends it again."""

    class Kind(models.TextChoices):
        ROUND = "round", pgettext_lazy("camera message", "Round")
        NOISE = "noise", pgettext_lazy("camera message", "Noise")
        REJECTED = "rejected", pgettext_lazy("camera message", "Rejected")

    source = models.ForeignKey(Source, models.PROTECT, related_name="+", db_index=False)
    source_table = models.ForeignKey(
        SourceTable, models.PROTECT, null=True, related_name="vision_messages", db_index=False
    )
    kind = models.CharField(max_length=8, choices=Kind)
    uuid = models.UUIDField("id", null=True, db_index=True)
    body = models.BinaryField()
    #: A hash of the table's name and the body, so that a repeated rejected message is stored only once.
    digest = models.CharField(max_length=32, editable=False)
    error = models.JSONField(null=True)
    #: The field mapping that was in force when it was stored.
    mapping = models.ForeignKey(MappingVersion, models.PROTECT, null=True, related_name="+", db_index=False)
    #: The table that a rejected message was sent for, if that had not been discovered.
    table_name = models.CharField(max_length=64, null=True)  # noqa: DJ001
    arrived_at = models.DateTimeField()
    #: When retention emptied its body. The database refuses any other change.
    pruned_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("camera message")
        verbose_name_plural = _("camera messages")
        constraints = [
            models.UniqueConstraint(
                fields=["source", "uuid"], condition=~Q(kind="rejected"), name="one_message_per_id"
            ),
            models.UniqueConstraint(
                fields=["source", "digest"],
                condition=Q(kind="rejected", pruned_at=None),
                name="one_copy_of_a_reject",
            ),
        ]
        indexes = [
            models.Index(fields=["source_table", "kind"], name="vision_message_by_table"),
            models.Index(fields=["source", "id"], name="vision_message_by_source"),
            models.Index(fields=["id"], condition=Q(kind="rejected"), name="vision_message_rejected"),
            models.Index(fields=["arrived_at"], condition=Q(pruned_at=None), name="vision_message_to_prune"),
        ]

    def __str__(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> Text:
        return phrases.CAMERA_MESSAGE(id=self.pk)

    @property
    def value(self) -> Message:
        return self.read_by(self.mapping)

    def read_by(self, version: MappingVersion | None) -> Message:
        """Return the message as a field mapping reads it. It is decoded once for each."""
        self.require_body()
        if version not in self._readings:
            self._readings[version] = decode(bytes(self.body), mapping_of(version))
        return self._readings[version]

    def require_body(self) -> None:
        if self.pruned_at:
            raise Refusal("MESSAGE_DELETED", str(MESSAGE_DELETED))

    @cached_property
    def _readings(self) -> dict[MappingVersion | None, Message]:
        return {}


class Recovery(models.Model):
    """Says that a rejected message was read after all, and which stored message stands for it."""

    rejected = models.OneToOneField(VisionMessage, models.PROTECT, primary_key=True, related_name="recovery")
    message = models.ForeignKey(VisionMessage, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"Recovery of {self.rejected}"


class BlackjackRound(models.Model):
    """A blackjack round that a camera reported.

    Only the holder of the stream's lock changes it. The rows with status `waiting` are the workers' queue.
    """

    class Status(models.TextChoices):
        WAITING = "waiting", pgettext_lazy("blackjack status", "Waiting")
        CLEAN = "clean", pgettext_lazy("blackjack status", "Clean")
        REVIEW = "review", pgettext_lazy("blackjack status", "Review")
        FAILED = "failed", pgettext_lazy("blackjack status", "Failed")

    message = models.OneToOneField(VisionMessage, models.PROTECT, related_name="round")
    source_table = models.ForeignKey(
        SourceTable, models.PROTECT, related_name="blackjack_rounds", db_index=False
    )
    uuid = models.UUIDField("id", db_index=True)
    arrived_at = models.DateTimeField()
    status = models.CharField(max_length=8, choices=Status, default=Status.WAITING)
    #: The field mapping by which its message is read. Reprocessing can change it.
    mapping = models.ForeignKey(MappingVersion, models.PROTECT, null=True, related_name="+", db_index=False)
    #: These three are set by the time that it has an outcome. Later revisions keep the table and the rules.
    table = models.ForeignKey(Table, models.PROTECT, null=True, related_name="blackjack_rounds")
    terms = models.ForeignKey(Terms, models.PROTECT, null=True, related_name="+", db_index=False)
    outcome = models.ForeignKey(
        "BlackjackOutcome", models.PROTECT, null=True, related_name="+", db_index=False
    )

    class Meta:
        verbose_name = _("blackjack round")
        verbose_name_plural = _("blackjack rounds")
        indexes = [
            models.Index(fields=["source_table", "id"], name="blackjack_round_by_stream"),
            models.Index(
                fields=["source_table", "id"], condition=Q(status="waiting"), name="blackjack_round_waiting"
            ),
            models.Index(
                fields=["status", "id"],
                condition=Q(status__in=["review", "failed"]),
                name="blackjack_round_unusual",
            ),
        ]

    def __str__(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> Text:
        return phrases.BLACKJACK_ROUND(id=str(self.uuid)[:8])

    @property
    def as_read(self) -> Message:
        """Return the camera's message, as the round's field mapping reads it."""
        return self.message.read_by(self.mapping)

    @property
    def currencies(self) -> dict[int, str | None]:
        """Return each seat's currency. Once the message is gone, the mispay report's rows still have it."""
        if not self.message.pruned_at:
            return seat_currencies(self.as_read)
        added = self.payouts.filter(Q(checked__gt=0) | Q(payouts__gt=0)).order_by("pk")
        return {seat: currency or None for seat, currency in added.values_list("seat", "currency")}

    @property
    def as_fixed(self) -> Message:
        """Return the camera's message, with the cards that finance has corrected so far."""
        return with_fixes(self.as_read, self.outcome.fixes if self.outcome else {})


class BlackjackOutcome(models.Model):
    """One revision of a round's outcome. The rows that are `due` wait to be published to the broker."""

    round = models.ForeignKey(BlackjackRound, models.PROTECT, related_name="outcomes", db_index=False)
    rev = models.PositiveIntegerField()
    #: The JSON exactly as it is published.
    body = models.TextField()
    #: Every card corrected so far, by its address (`rounds.blackjack.cards`).
    fixes = models.JSONField(default=dict)
    by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField()
    due = models.BooleanField(help_text="The source has a broker, which has not acked it yet.")
    published_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "rev"], name="one_outcome_per_rev")]
        indexes = [models.Index(fields=["id"], condition=Q(due=True), name="outcome_to_publish")]

    def __str__(self) -> str:
        return _("rev %(number)s") % {"number": self.rev}

    @cached_property
    def value(self) -> Outcome:
        return msgspec.json.decode(self.body, type=Outcome)


#: The findings that nobody has ruled on, and no revision has cleared.
UNDECIDED = Q(ruling="", cleared_in=None)


class BlackjackFinding(models.Model):
    """One finding on a round. It keeps the same row for as long as later revisions still have it."""

    #: The code of a finding that staff reported. It is in no outcome, so only a ruling ends it.
    BY_STAFF = "opened_by_staff"

    class Ruling(models.TextChoices):
        CONFIRMED = "confirmed", pgettext_lazy("ruling", "Confirmed")
        DISMISSED = "dismissed", pgettext_lazy("ruling", "Dismissed")

    round = models.ForeignKey(BlackjackRound, models.PROTECT, related_name="findings")
    code = models.CharField(max_length=40)
    seat = models.PositiveSmallIntegerField(null=True)
    message = models.TextField()
    message_phrase = models.JSONField(null=True, editable=False)
    raised_in = models.PositiveIntegerField(help_text="The first rev that has it.")
    cleared_in = models.PositiveIntegerField(null=True, help_text="The first rev that has it no more.")
    ruling = models.CharField(max_length=9, choices=Ruling, blank=True)
    ruled_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    ruled_at = models.DateTimeField(null=True)
    ruling_reason = models.TextField(blank=True)
    #: The incident that it is counted on, if it did not become a dispute.
    incident = models.ForeignKey(Incident, models.PROTECT, null=True, related_name="findings")

    class Meta:
        indexes = [models.Index(fields=["round"], condition=UNDECIDED, name="finding_undecided")]

    def __str__(self) -> str:
        return self.get_message_display()

    def get_message_display(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> str:
        return restore(self.message, self.message_phrase)

    @property
    def cleared_by(self) -> BlackjackOutcome | None:
        """Return the revision that cleared it. A list should prefetch its round's `outcomes`."""
        outcomes = self.round.outcomes.all() if self.cleared_in else []
        return next((each for each in outcomes if each.rev == self.cleared_in), None)


class SeatPayout(models.Model):
    """One seat's payout check, in columns that reports can sum.

    A corrected card or a dismissed finding adds a row with the difference, dated on the day of that change,
    so the sums of a past day never change.
    """

    table = models.ForeignKey(Table, models.PROTECT, related_name="seat_payouts", db_index=False)
    round = models.ForeignKey(BlackjackRound, models.PROTECT, related_name="payouts")
    seat = models.PositiveSmallIntegerField()
    at = models.DateTimeField(db_index=True)
    currency = models.CharField(max_length=100, blank=True, help_text="Empty if the chips name none.")
    exponent = models.PositiveSmallIntegerField(
        null=True, help_text="The decimal places of its amounts. Null for the ISO currency's own."
    )
    payouts = models.SmallIntegerField(default=0, help_text="1 if the seat won, may have won, or was paid.")
    payouts_checked = models.SmallIntegerField(default=0, help_text="1 if that payout was checked.")
    checked = models.SmallIntegerField(help_text="1 if the reading carried a verdict.")
    mispays = models.SmallIntegerField(help_text="1 if that verdict was not `match`.")
    overpaid = models.BigIntegerField(help_text="In minor units.")
    underpaid = models.BigIntegerField(help_text="In minor units. A missing payout counts.")
    restates = models.BooleanField(
        default=False, help_text="It moves a mispay to another currency or exponent, and reverses nothing."
    )

    class Meta:
        indexes = [models.Index(fields=["table", "at"], name="seat_payout_by_table")]

    def __str__(self) -> str:
        return f"Seat {self.seat} of {self.round}"
