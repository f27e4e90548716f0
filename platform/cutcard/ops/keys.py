"""Which encryption keys the stored secrets need, and moving them all to the newest."""

import codecs
import fcntl
import os
import secrets
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import CommandError
from django.db.models import Count, TextField
from django.db.models.functions import Substr

from common import encryption
from common.encrypted_fields import EncryptedField
from common.encryption import KEY_ID_LENGTH, KEY_MISSING, PREFIX, SENTENCE, Ciphertext, UnreadableSecret
from common.phrases import Text, lines
from tables import incidents
from tables.models import Incident

CODE = "ENCRYPTION_KEY_MISSING"
SHORTEST_KEY = 32


def in_use() -> Counter[str]:
    """Count the stored secrets by their key's id."""
    counts: Counter[str] = Counter()
    for rows, name in _columns():
        key_id = Substr(name, len(PREFIX) + 1, KEY_ID_LENGTH, output_field=TextField())
        encrypted = rows.filter(**{f"{name}__startswith": PREFIX})
        counts.update(dict(encrypted.values_list(key_id).annotate(Count("pk"))))
    return counts


def missing() -> list[Text]:
    """Return a sentence for each key that a stored secret needs and this process lacks."""
    try:
        lacking = in_use().keys() - {key.id for key in encryption.all_keys()}
    except UnreadableSecret as error:
        return [SENTENCE(fault=error.fault)]
    return [SENTENCE(fault=KEY_MISSING(key=key_id)) for key_id in sorted(lacking)]


def where() -> str:
    """Name the variables and files that this process has its keys from."""
    file = settings.ENCRYPTION_KEYS_FILE
    places = {
        "ENCRYPTION_KEYS": settings.ENCRYPTION_KEYS,
        str(file): file and os.path.exists(file),
        "SECRET_KEY" if os.environ.get("SECRET_KEY") else str(settings.SECRET_KEY_FILE): True,
    }
    return " and ".join(place for place, is_used in places.items() if is_used)


def watch(now: datetime) -> None:
    """Keep an incident open while a key is missing."""
    unresolved = Incident.objects.filter(fingerprint=incidents.fingerprint(CODE, None), resolved_at=None)
    if not (faults := missing()):
        if unresolved.exists():  # while all is well, the watch only reads
            unresolved.update(resolved_at=now)
    elif not unresolved.filter(message=(message := lines(faults))).exists():
        incidents.report(CODE, message, about=None, now=now)


def add_new() -> None:
    """Put a new key first in the key file, and on disk before anything can be encrypted under it."""
    file = settings.ENCRYPTION_KEYS_FILE
    if settings.ENCRYPTION_KEYS or not file:
        raise CommandError(
            "--new needs ENCRYPTION_KEYS_FILE, and no ENCRYPTION_KEYS. "
            "Or put a new key first in ENCRYPTION_KEYS, in every process, and leave out --new."
        )
    file = file.resolve()
    folder = os.open(file.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # two at once would each drop the other's key
        older = file.read_bytes().removeprefix(codecs.BOM_UTF8) if file.exists() else b""
        draft = file.with_name(f"{file.name}.new")
        draft.touch(mode=0o600)
        if file.exists():  # the server may run as another user
            was = file.stat()
            os.chown(draft, was.st_uid, was.st_gid)
            draft.chmod(was.st_mode)
        elif os.geteuid() == 0:
            home = os.fstat(folder)
            os.chown(draft, home.st_uid, home.st_gid)
        with draft.open("wb") as written:
            written.write(f"{secrets.token_hex(32)}\n".encode() + older)
            written.flush()
            os.fsync(written.fileno())
        draft.rename(file)
        os.fsync(folder)
    finally:
        os.close(folder)


def rotate() -> Iterator[str]:
    """Encrypt every secret under the first key, a row at a time. Yield a line for each that is unreadable."""
    first = encryption.key_texts()[0].strip()
    if len(first) < SHORTEST_KEY:
        raise CommandError(f"The first key has under {SHORTEST_KEY} characters. Use: openssl rand -hex 32")
    done = f"{PREFIX}{encryption.key_from(first).id}:"
    for rows, name in _columns():
        older = rows.filter(**{f"{name}__startswith": PREFIX}).exclude(**{f"{name}__startswith": done})
        for pk, stored in older.order_by("pk").values_list("pk", name):
            assert isinstance(stored, Ciphertext)
            try:
                # Only if it is unchanged, or a secret that staff have just replaced would come back.
                rows.filter(pk=pk, **{name: stored}).update(**{name: stored.decrypt()})
            except UnreadableSecret as error:
                yield f"{rows.model._meta.label} {pk}, {name}: {error.text}"


@cache
def _columns() -> list[tuple[Any, str]]:
    return [
        (model._default_manager, field.name)
        for model in apps.get_models()
        for field in model._meta.local_fields
        if isinstance(field, EncryptedField)
    ]
