"""Stores a camera's messages, from MQTT or HTTP.

A message is never sent again, so even an invalid one is stored.
"""

import hashlib
import json
from datetime import datetime
from typing import Literal
from uuid import UUID

import msgspec
from django.db import transaction

from common.errors import Refusal
from common.parsing import BadShape, convert
from rounds.blackjack import phrases
from rounds.blackjack.decoding import decode, id_in
from rounds.blackjack.message import MAX_BYTES, BadMessage, Message
from rounds.feed import discovery, framing, schema, wakeups
from rounds.feed.acks import Fault
from rounds.games.blackjack import GAME
from rounds.models import BlackjackRound, Inbox, VisionMessage
from rounds.phrases import game
from rounds.table_kinds import TableKind
from tables import incidents
from tables.models import Source, SourceTable, Table

Kind = VisionMessage.Kind


class Ack(msgspec.Struct, omit_defaults=True):
    """The reply to a camera's message. `id` is null if the message's id could not be read."""

    id: UUID | None
    status: Literal["accepted", "ignored", "duplicate", "rejected"]
    error: Fault | None = None


def receive(source: Source, table: str, body: bytes, *, now: datetime) -> Ack:
    """Store a message and return its ack. What the ack reports is committed before this returns."""
    source_table = None
    try:
        convert(table, schema.Name)
        source_table = source.source_tables.filter(name=table).first()
        message = decode(body)
        if source_table is None:
            discovery.discover(source, [table], now=now, game=GAME)
            source_table = source.source_tables.get(name=table)
    except BadShape:
        fault = Fault("INVALID_EVENT", phrases.NO_TABLE_NAME(name=ascii(table[:80])))
    except BadMessage as bad:
        fault = Fault("INVALID_EVENT", bad.message, bad.path or None)
    except Refusal as refusal:
        fault = Fault(refusal.code, discovery.too_many_tables())
    else:
        if ack := _store(source_table, message, body, now):
            return ack
        fault = Fault("ID_CONFLICT", phrases.ID_CONFLICT(), "id")
    return _reject(source, source_table, _digest(table, body), body, fault, now)


@transaction.atomic
def _store(source_table: SourceTable, message: Message, body: bytes, now: datetime) -> Ack | None:
    """Store the message and return its ack, or None if a different message already has its id."""
    stored, is_new = VisionMessage.objects.exclude(kind=Kind.REJECTED).get_or_create(
        source_id=source_table.source_id,
        uuid=message.id,
        defaults={
            "source_table": source_table,
            "kind": Kind.NOISE if message.canceled else Kind.ROUND,
            "body": body,
            "digest": _digest(source_table.name, body),
            "arrived_at": now,
        },
    )
    if not is_new:
        first = bytes(stored.body)
        same = first == body or framing.same_value(json.loads(first), json.loads(body))
        return Ack(message.id, "duplicate") if same and stored.source_table_id == source_table.pk else None

    Inbox.objects.filter(pk=source_table.pk).update(last_event_at=now)
    if message.canceled:
        return Ack(message.id, "ignored")
    BlackjackRound.objects.create(message=stored, source_table=source_table, uuid=message.id, arrived_at=now)
    if (
        other := Table.objects.filter(source_table=source_table)
        .exclude(game__in=TableKind.CAMERA.games)
        .first()
    ):
        text = phrases.WRONG_TABLE(table=other, game=game(other.game))
        incidents.report("GAME_MISMATCH", text, about=source_table, now=now)
    elif source_table.game != GAME:
        source_table.game = GAME
        source_table.save(update_fields=["game"])
    transaction.on_commit(lambda: wakeups.wake_workers([source_table.pk]))
    return Ack(message.id, "accepted")


@transaction.atomic
def _reject(
    source: Source, source_table: SourceTable | None, digest: str, body: bytes, fault: Fault, now: datetime
) -> Ack:
    stored, is_new = VisionMessage.objects.get_or_create(
        source=source,
        kind=Kind.REJECTED,
        digest=digest,
        defaults={
            "source_table": source_table,
            "uuid": id_in(body),
            "body": body[:MAX_BYTES],
            "error": fault.as_stored(),
            "arrived_at": now,
        },
    )
    if is_new:
        if fault.path:
            text = phrases.REJECTED_AT(message=stored, path=fault.path, fault=fault.text)
        else:
            text = phrases.REJECTED(message=stored, fault=fault.text)
        incidents.report(fault.code, text, about=source_table or source, now=now)
    return Ack(stored.uuid, "rejected", fault)


def _digest(table: str, body: bytes) -> str:
    return hashlib.blake2b(ascii(table).encode() + body, digest_size=16).hexdigest()
