"""Saves a source's field mapping."""

import msgspec
from django.db import transaction

from rounds.blackjack.field_mapping import FieldMapping
from rounds.models import MappingVersion
from rounds.models.field_mappings import mapping_of
from tables.models import Source
from tables.staff_log import Act


@transaction.atomic
def save(source: Source, mapping: FieldMapping, *, act: Act) -> bool:
    """Put a mapping in force for the messages that arrive from now on. Return False if it already was."""
    before, after = _entries(mapping_of(MappingVersion.in_force(source.pk))), _entries(mapping)
    if before == after:
        return False
    MappingVersion.objects.create(source=source, body=as_file(mapping), created_at=act.now)
    act.log(
        "change field mapping",
        source,
        before={"entries": sorted(before - after)},
        after={"entries": sorted(after - before)},
    )
    return True


def as_file(mapping: FieldMapping) -> str:
    return msgspec.json.format(msgspec.json.encode(mapping)).decode() + "\n"


def _entries(mapping: FieldMapping) -> set[str]:
    """Return each entry as the camera's name and ours."""
    pairs = [(theirs, ours) for ours, theirs in mapping.fields.items()]
    pairs += [*mapping.cards.items(), *mapping.side_bets.items(), *mapping.words.items()]
    return {f"{theirs} = {ours}" for theirs, ours in [*pairs, *((name, "—") for name in mapping.ignored)]}
