"""Encrypts the secrets that Cutcard must be able to read back, under keys that are not in the database."""

import base64
import logging
import time
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings

from common.errors import Refusal
from common.phrases import Phrase, Text

#: A stored secret is this, its key's id, a colon and a Fernet token.
PREFIX = "fernet:"
KEY_ID_LENGTH = 8
LOG_EVERY_S = 60

KEY_MISSING = Phrase(
    "encryption.key_missing",
    "Encryption key %(key)s is missing: put it back in ENCRYPTION_KEYS or the key file, "
    "or add the earlier SECRET_KEY there",
)
FILE_UNREADABLE = Phrase("encryption.file_unreadable", "The key file %(file)s cannot be read: %(error)s")
DAMAGED = Phrase("encryption.damaged", "A secret that was stored under encryption key %(key)s is damaged")
SENTENCE = Phrase("encryption.sentence", "%(fault)s.")

_logged_at: dict[tuple[str, str], float] = {}


class UnreadableSecret(Refusal):
    """No key of this process opens a secret. It stays as it is stored, and opens once its key is back."""

    def __init__(self, fault: Text) -> None:
        super().__init__("SECRET_UNREADABLE", SENTENCE(fault=fault), 503)
        #: The sentence without its full stop, for use inside another.
        self.fault = fault

    def log(self, logger: logging.Logger, effect: str) -> None:
        """Log it at most once a minute, for work that meets it many times a second."""
        now, line = time.monotonic(), (effect, self.text)
        if line not in _logged_at or now - _logged_at[line] >= LOG_EVERY_S:
            _logged_at[line] = now
            logger.error("%s %s", *line)


class Key(NamedTuple):
    #: Names the key in messages and in stored secrets, and does not give it away.
    id: str
    fernet: Fernet


@dataclass(frozen=True)
class Ciphertext:
    """A secret as it is stored. It is no `str`, so that it cannot be used as the secret by mistake."""

    stored: str

    def __str__(self) -> str:
        return self.decrypt()

    def decrypt(self) -> str:
        key_id, _, token = self.stored.removeprefix(PREFIX).partition(":")
        key_id = key_id[:KEY_ID_LENGTH]
        for key in all_keys():
            if key.id == key_id:
                try:
                    return key.fernet.decrypt(token.encode()).decode()
                except InvalidToken:
                    raise UnreadableSecret(DAMAGED(key=key_id)) from None
        raise UnreadableSecret(KEY_MISSING(key=key_id))


def encrypt(secret: str) -> Ciphertext:
    key = all_keys()[0]
    return Ciphertext(f"{PREFIX}{key.id}:{key.fernet.encrypt(secret.encode()).decode()}")


def reveal(value: str | Ciphertext) -> str:
    """Return the secret in an encrypted field, or raise UnreadableSecret."""
    return value.decrypt() if isinstance(value, Ciphertext) else value


def why_unreadable(*values: str | Ciphertext) -> UnreadableSecret | None:
    try:
        for value in values:
            reveal(value)
    except UnreadableSecret as error:
        return error
    return None


def all_keys() -> list[Key]:
    """Return every key that decrypts. The first also encrypts."""
    return [key_from(text) for text in key_texts()]


def key_texts() -> list[str]:
    """Return the keys as they are written. The file is read each time, so a change needs no restart."""
    lines: list[str] = []
    if file := settings.ENCRYPTION_KEYS_FILE:
        try:
            lines = file.read_text("utf-8-sig", errors="replace").splitlines()
        except FileNotFoundError:
            pass  # whatever needs one of its keys will name it
        except OSError as error:
            raise UnreadableSecret(FILE_UNREADABLE(file=str(file), error=error.strerror)) from None
    return [*settings.ENCRYPTION_KEYS, *filter(str.strip, lines), settings.SECRET_KEY]


@lru_cache(maxsize=64)
def key_from(text: str) -> Key:
    """Derive a key. SECRET_KEY is treated like any other text, so an earlier one can be listed as a key."""
    derive = HKDF(SHA256(), length=32 + KEY_ID_LENGTH // 2, salt=None, info=b"cutcard.encryption").derive
    derived = derive(text.strip().encode(errors="surrogateescape"))
    return Key(derived[32:].hex(), Fernet(base64.urlsafe_b64encode(derived[:32])))
