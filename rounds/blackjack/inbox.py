"""Stores a camera's messages, from MQTT or HTTP.

A message is never sent again, so even an invalid one is stored.
"""

import hashlib
import json
from contextlib import suppress
from datetime import datetime
from typing import Literal
from uuid import UUID

import msgspec
from django.db import transaction
from django.db.models import QuerySet

from common import durability
from common.errors import Refusal
from common.parsing import BadShape, convert
from rounds.blackjack import phrases
from rounds.blackjack.decoding import decode, id_in
from rounds.blackjack.message import MAX_BYTES, BadMessage, Message
from rounds.feed import discovery, framing, schema, wakeups
from rounds.feed.acks import Fault
from rounds.games.blackjack import GAME
from rounds.models import BlackjackRound, Inbox, MappingVersion, Recovery, VisionMessage
from rounds.models.field_mappings import mapping_of
from rounds.phrases import game
from rounds.table_kinds import TableKind
from tables import incidents
from tables.models import Source, Table

Kind = VisionMessage.Kind


class Ack(msgspec.Struct, omit_defaults=True):
    """The reply to a camera's message. `id` is null if the message's id could not be read."""

    id: UUID | None
    status: Literal["accepted", "ignored", "duplicate", "rejected"]
    error: Fault | None = None


def receive(source: Source, table: str, body: bytes, *, now: datetime) -> Ack:
    """Store a message and return its ack. What the ack reports is committed before this returns."""
    version = MappingVersion.in_force(source.pk)
    arrival = VisionMessage(
        source=source, body=body, digest=_digest(table, body), mapping=version, arrived_at=now
    )
    try:
        convert(table, schema.Name)
        arrival.source_table = source.source_tables.filter(name=table).first()
        arrival.table_name = None if arrival.source_table else table
        ack = _store(arrival, decode(body, mapping_of(version)), now)
    except BadShape:
        fault = Fault("INVALID_EVENT", phrases.NO_TABLE_NAME(name=ascii(table[:80])))
    except BadMessage as bad:
        fault = Fault("INVALID_EVENT", bad.message, bad.path or None)
    except Refusal as refusal:
        fault = Fault(refusal.code, discovery.too_many_tables())
    else:
        if ack:
            return ack
        fault = Fault("ID_CONFLICT", phrases.ID_CONFLICT(), "id")
    return _reject(arrival, fault)


@transaction.atomic
def recover(
    rejected: VisionMessage, message: Message, version: MappingVersion | None, *, now: datetime
) -> bool:
    """Store a rejected message as it is read now, with its time of arrival. Return False if it cannot be."""
    source, body = rejected.source, bytes(rejected.body)
    # The digest tells which table it was sent for, and that its body was stored whole.
    names = (
        [rejected.table_name] if rejected.table_name else source.source_tables.values_list("name", flat=True)
    )
    if (table := next((name for name in names if _digest(name, body) == rejected.digest), None)) is None:
        return False
    arrival = VisionMessage(
        source=source,
        source_table=source.source_tables.filter(name=table).first(),
        table_name=table,
        body=body,
        digest=rejected.digest,
        mapping=version,
        arrived_at=rejected.arrived_at,
    )
    with suppress(Refusal):
        if _store(arrival, message, now):
            Recovery.objects.create(
                rejected=rejected, message=_accepted().get(source=source, uuid=message.id)
            )
            return True
    return False


def add_round(stored: VisionMessage, version: MappingVersion | None, *, now: datetime) -> None:
    """Queue a stored message for the workers."""
    source_table = stored.source_table
    assert source_table
    assert stored.uuid
    BlackjackRound.objects.create(
        message=stored,
        source_table=source_table,
        uuid=stored.uuid,
        mapping=version,
        arrived_at=stored.arrived_at,
    )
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


def _store(arrival: VisionMessage, message: Message, now: datetime) -> Ack | None:
    """Store the message and return its ack, or None if a different message already has its id."""
    if arrival.source_table is None:
        assert arrival.table_name
        discovery.discover(arrival.source, [arrival.table_name], now=now, game=GAME)
        arrival.source_table = arrival.source.source_tables.get(name=arrival.table_name)
    body = bytes(arrival.body)
    with transaction.atomic():
        stored, is_new = _accepted().get_or_create(
            source=arrival.source,
            uuid=message.id,
            defaults={
                **_as_it_came(arrival),
                "kind": Kind.NOISE if message.canceled else Kind.ROUND,
                "body": body,
                "digest": arrival.digest,
            },
        )
        if not is_new:
            durability.wait_for_standby()
            if stored.pruned_at:
                same = stored.digest == arrival.digest
            else:
                first = bytes(stored.body)
                same = first == body or framing.same_value(json.loads(first), json.loads(body))
            same_table = stored.source_table_id == arrival.source_table_id
            return Ack(message.id, "duplicate") if same and same_table else None

        quieter = Inbox.objects.filter(pk=arrival.source_table.pk).exclude(
            last_event_at__gt=arrival.arrived_at
        )
        quieter.update(last_event_at=arrival.arrived_at)
        if message.canceled:
            return Ack(message.id, "ignored")
        add_round(stored, arrival.mapping, now=now)
        return Ack(message.id, "accepted")


@transaction.atomic
def _reject(arrival: VisionMessage, fault: Fault) -> Ack:
    body = bytes(arrival.body)
    stored, is_new = VisionMessage.objects.get_or_create(
        source=arrival.source,
        kind=Kind.REJECTED,
        digest=arrival.digest,
        pruned_at=None,
        defaults={
            **_as_it_came(arrival),
            "table_name": arrival.table_name,
            "uuid": id_in(body, mapping_of(arrival.mapping)),
            "body": body[:MAX_BYTES],
            "error": fault.as_stored(),
        },
    )
    if is_new:
        if fault.path:
            text = phrases.REJECTED_AT(message=stored, path=fault.path, fault=fault.text)
        else:
            text = phrases.REJECTED(message=stored, fault=fault.text)
        about = arrival.source_table or arrival.source
        incidents.report(fault.code, text, about=about, now=arrival.arrived_at)
    else:
        durability.wait_for_standby()
    return Ack(stored.uuid, "rejected", fault)


def _accepted() -> QuerySet[VisionMessage]:
    return VisionMessage.objects.exclude(kind=Kind.REJECTED)


def _as_it_came(arrival: VisionMessage) -> dict[str, object]:
    return {
        "source_table": arrival.source_table,
        "mapping": arrival.mapping,
        "arrived_at": arrival.arrived_at,
    }


def _digest(table: str, body: bytes) -> str:
    return hashlib.blake2b(ascii(table).encode() + body, digest_size=16).hexdigest()
