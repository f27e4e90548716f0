"""django-otp's devices, with their secrets in encrypted columns. Its own columns are too short for that."""

from typing import Self

from django.contrib.auth.models import User
from django.db import models, transaction
from django.utils.crypto import constant_time_compare
from django_otp.plugins.otp_static.models import StaticDevice
from django_otp.plugins.otp_totp.models import TOTPDevice, default_key

from common.encrypted_fields import EncryptedField
from common.encryption import reveal

#: What django-otp's column holds in place of a key. It is not hex, so no code can ever match it.
ENCRYPTED = "encrypted"


class AuthenticatorApp(TOTPDevice):  # type: ignore[misc]
    class Meta:
        proxy = True
        default_permissions = ()

    @classmethod
    @transaction.atomic
    def unconfirmed(cls, user: User) -> Self:
        app: Self = cls.objects.create(user=user, name="Authenticator app", confirmed=False, key=ENCRYPTED)
        AuthenticatorKey.objects.create(device=app, key=default_key())
        return app

    @property
    def bin_key(self) -> bytes:
        # A script may have made the device with django-otp itself.
        return bytes.fromhex(reveal(self.encrypted_key.key) if self.key == ENCRYPTED else self.key)


class AuthenticatorKey(models.Model):
    device = models.OneToOneField(TOTPDevice, models.CASCADE, primary_key=True, related_name="encrypted_key")
    key = EncryptedField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Key of authenticator app {self.pk}"


class RecoveryDevice(StaticDevice):  # type: ignore[misc]
    class Meta:
        proxy = True
        default_permissions = ()

    def verify_token(self, token: str) -> bool:
        if self.verify_is_allowed()[0]:
            # All are read first, so that a missing key neither uses a code up nor counts as a wrong one.
            for stored, code in [(each, reveal(each.code)) for each in self.recovery_codes.all()]:
                if constant_time_compare(code, token):
                    stored.delete()
                    self.set_last_used_timestamp(commit=False)
                    self.throttle_reset()
                    return True
        return bool(super().verify_token(token))  # which counts the failure


class RecoveryCode(models.Model):
    device = models.ForeignKey(StaticDevice, models.CASCADE, related_name="recovery_codes")
    code = EncryptedField(max_length=16)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Recovery code {self.pk}"
