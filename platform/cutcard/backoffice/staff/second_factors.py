"""The second factor: an authenticator app, and recovery codes for when it is lost."""

import re

from axes.utils import reset as forget_failures
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext
from django_otp.models import Device
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

from common.encryption import reveal
from common.errors import Refusal
from cutcard.backoffice.staff import sessions
from tables import phrases
from tables.models import AuthenticatorApp, RecoveryCode, RecoveryDevice
from tables.staff_log import Act

RECOVERY_CODES = 10


def is_enrolled(user: User) -> bool:
    return bool(TOTPDevice.objects.filter(user=user, confirmed=True).exists())


def recovery_codes_left(user: User) -> int:
    return RecoveryCode.objects.filter(device__user=user).count()


def check(user: User, code: str) -> Device:
    """Return the device that accepts this code, or raise Refusal. A code works only once."""
    code = re.sub(r"[\s-]", "", code).lower()
    kind = AuthenticatorApp if len(code) == 6 else RecoveryDevice
    return _verify(kind, code, user=user, confirmed=True)


def enrol(device: TOTPDevice, code: str, *, act: Act, session_key: str | None = None) -> list[str]:
    """Make a new app the user's only one, once it has given a right code. Returns new recovery codes.

    Every session ends but the one with `session_key`.
    """
    _verify(AuthenticatorApp, code.replace(" ", ""), pk=device.pk)
    with transaction.atomic():
        sessions.end_all(device.user, now=act.now, keep=session_key)
        TOTPDevice.objects.filter(user=device.user).exclude(pk=device.pk).delete()
        StaticDevice.objects.filter(user=device.user).delete()
        TOTPDevice.objects.filter(pk=device.pk).update(confirmed=True)
        act.log("enrol second factor", device.user)
        return renew_recovery_codes(device.user, act=act)


@transaction.atomic
def renew_recovery_codes(user: User, *, act: Act) -> list[str]:
    device = _recovery_device(user)
    device.token_set.all().delete()
    device.recovery_codes.all().delete()
    codes = [_new_code() for _ in range(RECOVERY_CODES)]
    RecoveryCode.objects.bulk_create(RecoveryCode(device=device, code=code) for code in codes)
    act.log("make recovery codes", user)
    return ["-".join(re.findall("....", code)) for code in codes]


@transaction.atomic
def add_recovery_code(user: User, code: str | None, *, act: Act) -> str:
    """Give a user one more code, which is random unless it is given, and return it."""
    device = _recovery_device(user)
    for other in device.recovery_codes.all():
        reveal(other.code)  # a code works only while all of them can be read
    added = RecoveryCode(device=device, code=code or _new_code())
    added.full_clean()
    added.save()
    act.log("add recovery code", user)
    return added.code


@transaction.atomic
def reset(user: User, *, act: Act) -> None:
    """Remove a user's app and recovery codes. They are signed out, and enrol again after their password."""
    act.log("reset second factor", user, before={"enrolled": is_enrolled(user)}, after={"enrolled": False})
    TOTPDevice.objects.filter(user=user).delete()
    StaticDevice.objects.filter(user=user).delete()
    sessions.end_all(user, now=act.now)


@transaction.atomic
def unlock(user: User, *, act: Act) -> None:
    forget_failures(username=user.username)
    for kind in (TOTPDevice, StaticDevice):
        for device in kind.objects.filter(user=user):
            device.throttle_reset()
    act.log("unlock sign-in", user)


def _recovery_device(user: User) -> StaticDevice:
    first = StaticDevice.objects.filter(user=user, confirmed=True).first()  # the one that `check` asks
    return first or StaticDevice.objects.create(user=user, name="Recovery codes")


def _new_code() -> str:
    return str(StaticToken.random_token() + StaticToken.random_token())


def _verify(kind: type[Device], code: str, **which: object) -> Device:
    # The refusal is raised outside the transaction, which must keep the count of failures.
    with transaction.atomic():
        device = kind.objects.select_for_update().filter(**which).first()
        throttled = device is not None and not device.verify_is_allowed()[0]
        if device and device.verify_token(code):
            return device
        # The wait doubles without end, so only the first that is long enough to be a lockout is logged.
        if device and not throttled and device.throttling_failure_count == settings.AXES_FAILURE_LIMIT:
            reason = phrases.WRONG_CODES(count=device.throttling_failure_count)
            Act(None, timezone.now(), reason).log("lock out", device.user)
    if throttled:
        raise Refusal("THROTTLED", gettext("Too many wrong codes. Wait a little, then try again."))
    raise Refusal("WRONG_CODE", gettext("That code is wrong, or has been used already."))
