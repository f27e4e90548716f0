"""The feed's queue of events, and its notices.

A stream has two rows: `Inbox` for receiving and `Stream` for applying, so neither waits for the other.
"""

from datetime import datetime

from django.db import models
from django.utils.translation import pgettext_lazy

from common import formats
from rounds import phrases
from rounds.models.rounds import Round, Shoe
from tables.clock_skew import on_our_clock
from tables.models import SourceTable


class Inbox(models.Model):
    """The receiving side of a stream: what has been acked, and the gate. Only the two feeds write it."""

    source_table = models.OneToOneField(SourceTable, models.PROTECT, primary_key=True, related_name="inbox")
    #: How often the stream was restarted. A `seq` is unique within one epoch.
    epoch = models.PositiveIntegerField(default=0)
    last_seq = models.BigIntegerField(default=0)
    #: The position of the newest event.
    received = models.BigIntegerField(default=0)
    last_event_at = models.DateTimeField(null=True)
    countdown = models.BooleanField(default=True)
    #: The code with which the `seq` chain last refused an event. Empty once the chain has advanced.
    stuck_code = models.CharField(max_length=40, blank=True)
    #: Since when the chain has been refusing the source's new events.
    stuck_since = models.DateTimeField(null=True)

    # The gate (`feed.betting_gate`): the latest round received and, while it is open, its opening event.
    shoe = models.CharField(max_length=64, blank=True)
    round_number = models.PositiveIntegerField(default=0)
    round_key = models.CharField(max_length=128, blank=True)
    open_position = models.BigIntegerField(null=True)
    #: When the last round that opened the gate began, by its opening event's time.
    opened_at = models.DateTimeField(null=True)
    #: No round opens under one of these keys, or by an event from before this time: it may have had a card.
    barred_keys = models.JSONField(default=list)
    barred_until = models.DateTimeField(null=True)
    #: When the latest round's betting ended, by events that were not stored. The next stored event takes it.
    refused_stop_at = models.DateTimeField(null=True)
    #: Set from a restart until the next round opens.
    restarted_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "inboxes"

    def __str__(self) -> str:
        return f"Inbox of {self.source_table}"

    def note_refusal(self, code: str, now: datetime) -> None:
        """Record that the `seq` chain has refused an event.

        A gap stands until it is filled. One conflict may be a stray resend, so it takes a second refusal to
        show that the source has lost its counter.
        """
        if code == "SEQUENCE_GAP" or self.stuck_code:
            self.stuck_since = self.stuck_since or now
        self.stuck_code = code

    def move_chain(self, last_seq: int) -> None:
        self.last_seq = last_seq
        self.stuck_code, self.stuck_since = "", None


class Stream(models.Model):
    """The applying side of a stream: its state after the applied events. Only its lock's holder writes it."""

    source_table = models.OneToOneField(SourceTable, models.PROTECT, primary_key=True, related_name="stream")
    #: The position of the last event that took effect.
    applied = models.BigIntegerField(default=0)
    #: Set while the next event keeps crashing its handler.
    parked_at = models.DateTimeField(null=True)

    name = models.CharField(max_length=128, blank=True)
    status = models.CharField(max_length=16, default="open")
    decks = models.PositiveSmallIntegerField(null=True)
    capabilities = models.JSONField(default=dict)
    video = models.JSONField(default=list)
    dealer = models.JSONField(null=True)
    shoe = models.ForeignKey(Shoe, models.PROTECT, null=True, related_name="+", db_index=False)
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="+", db_index=False)

    def __str__(self) -> str:
        return str(self.source_table)


class Place(models.TextChoices):
    """Whether an event's shoe and round are earlier than, the same as, or later than the stream's latest."""

    EARLIER = "earlier"
    CURRENT = "current"
    LATER = "later"


class Event(models.Model):
    """An event exactly as it arrived, with all that we knew at that time.

    Applying it therefore gives the same outcome however late that happens.
    """

    class Ack(models.TextChoices):
        ACCEPTED = "accepted", pgettext_lazy("ack", "Accepted")
        IGNORED = "ignored", pgettext_lazy("ack", "Ignored")
        REJECTED = "rejected", pgettext_lazy("ack", "Rejected")

    source_table = models.ForeignKey(SourceTable, models.PROTECT, related_name="events", db_index=False)
    position = models.BigIntegerField()
    epoch = models.PositiveIntegerField()
    seq = models.BigIntegerField()
    type = models.CharField(max_length=32, blank=True)
    round_key = models.CharField(max_length=128, blank=True)
    #: Bytes, because JSON allows characters that PostgreSQL's text does not. It can hold a face-down card.
    body = models.BinaryField()
    arrived_at = models.DateTimeField()
    skew_ms = models.BigIntegerField()
    status = models.CharField(max_length=8, choices=Ack)
    error = models.JSONField(null=True)

    place = models.CharField(max_length=8, choices=Place, default=Place.CURRENT)
    opens = models.BooleanField(default=False, help_text="It opened the gate.")
    stops = models.BooleanField(default=False, help_text="It is a stopping event for the latest round.")
    bridges = models.BooleanField(default=False, help_text="Events were lost before it.")
    refused_stop_at = models.DateTimeField(
        null=True, help_text="When betting ended, by this unreadable event or by refused ones before it."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["source_table", "position"], name="one_event_per_position"),
            models.UniqueConstraint(fields=["source_table", "epoch", "seq"], name="one_event_per_seq"),
        ]
        indexes = [models.Index(fields=["source_table", "round_key"], name="event_by_round")]

    def __str__(self) -> str:
        return formats.translated(self.as_text())

    def as_text(self) -> str:
        return f"{self.type} {self.seq}" if self.type else phrases.UNTYPED_EVENT(seq=self.seq)

    def on_our_clock(self, theirs: datetime) -> datetime:
        return on_our_clock(theirs, skew_ms=self.skew_ms, near=self.arrived_at)

    def time(self, ts: datetime) -> datetime:
        """Return when the event happened, on our clock. It is never later than its arrival."""
        return min(self.arrived_at, self.on_our_clock(ts))


class Notice(models.Model):
    """A message to a source about one of its events, for what a worker finds after the ack."""

    source_table = models.ForeignKey(SourceTable, models.PROTECT, related_name="notices", db_index=False)
    seq = models.BigIntegerField()
    code = models.CharField(max_length=40)
    message = models.TextField()
    created_at = models.DateTimeField(db_index=True)

    class Meta:
        indexes = [models.Index(fields=["source_table", "id"], name="notice_by_stream")]

    def __str__(self) -> str:
        return f"{self.code} for {self.seq}"
