"""Model fields that are encrypted in the database."""

from contextlib import suppress
from typing import Any

from django.core.validators import MaxLengthValidator
from django.db import models
from django.db.models.query_utils import DeferredAttribute

from common.encryption import PREFIX, Ciphertext, UnreadableSecret, encrypt


class DecryptingAttribute(DeferredAttribute):
    def __get__(self, instance: Any, cls: Any = None) -> Any:
        value: Any = super().__get__(instance, cls)
        if isinstance(value, Ciphertext):
            with suppress(UnreadableSecret):
                return value.decrypt()
        return value

    def __set__(self, instance: Any, value: object) -> None:
        # Without this method, Python would find the stored value and never call `__get__`.
        vars(instance)[self.field.attname] = value


class EncryptedField(models.TextField[str, str]):
    """Text that is decrypted when its attribute is read, so that loading a row needs no key.

    If no key opens it, the attribute is a `Ciphertext`, which forms and `save` pass on unchanged. Code that
    uses the secret calls `encryption.reveal`. A query can compare the column only with an empty string.
    """

    descriptor_class = DecryptingAttribute

    def is_secret(self, text: str) -> bool:
        return bool(text)

    def from_db_value(self, value: str | None, expression: object, connection: object) -> object:
        return Ciphertext(value) if value and value.startswith(PREFIX) else value

    def to_python(self, value: Any) -> Any:
        return value if isinstance(value, Ciphertext) else super().to_python(value)

    def run_validators(self, value: Any) -> None:
        if not isinstance(value, Ciphertext):
            super().run_validators(value)
            if self.max_length:  # which a TextField leaves to forms
                MaxLengthValidator(self.max_length)(value)

    def get_prep_value(self, value: Any) -> Any:
        value = super().get_prep_value(value)
        if isinstance(value, str) and self.is_secret(value):
            value = encrypt(value)
        return value.stored if isinstance(value, Ciphertext) else value


class EncryptedURLField(EncryptedField):
    """Encrypts a URL, and leaves an email address as it is, so that mail needs no key."""

    def is_secret(self, text: str) -> bool:
        return text.lower().startswith(("http:", "https:"))
