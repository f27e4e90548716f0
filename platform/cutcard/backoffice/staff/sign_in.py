"""Signing in to the back office or the portal, and a person's own security page."""

import base64
from collections.abc import Callable
from functools import wraps
from typing import Any

import django_otp
import segno
from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy
from django.views.decorators.cache import never_cache
from django_otp.models import Device
from django_otp.plugins.otp_totp.models import TOTPDevice
from unfold.forms import AuthenticationForm

from common.encryption import why_unreadable
from common.errors import Refusal
from cutcard.backoffice.kit import submissions
from cutcard.backoffice.kit.actions import submit
from cutcard.backoffice.kit.pages import act_of, page, site_of
from cutcard.backoffice.staff import second_factors
from tables.models import AuthenticatorApp
from tables.staff_log import Act

#: The session key of the device being set up. Another session with the password cannot read its secret.
ENROLLING = "enrolling_device"


class LoginForm(AuthenticationForm):  # type: ignore[misc]
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": gettext_lazy(
            "That user name and password do not open this site. Capital letters count in both."
        )
    }

    def clean_username(self) -> str:
        """Swap the name of an account that this site does not admit for one that no account can have.

        Otherwise whoever can reach the portal could try staff's passwords there, or lock staff out.
        A name with no account becomes a digest: failed tries are stored, and such a name is often a password.
        """
        name: str = self.cleaned_data["username"]
        user, site = User.objects.filter(username=name).first(), site_of(self.request)
        if user is None:
            return f"unknown:{salted_hmac('cutcard.unknown_name', name, algorithm='sha256').hexdigest()}"
        return name if site.admits(user) else f"{site.name}:{name}"

    def confirm_login_allowed(self, user: User) -> None:
        if not site_of(self.request).admits(user):
            raise self.get_invalid_login_error()


class CodeForm(forms.Form):
    code = forms.CharField(
        label=pgettext_lazy("second factor", "Code"),
        max_length=32,
        widget=forms.TextInput({"autocomplete": "one-time-code", "autofocus": True}),
    )


def is_complete(user: Any) -> bool:
    """Tell whether sign-in is finished. A user with a second factor must use it, even if not required."""
    return bool(user.is_verified() or not (settings.REQUIRE_OTP or second_factors.is_enrolled(user)))


def after_password(
    view: Callable[[HttpRequest, User], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    @wraps(view)
    @never_cache
    def wrapper(request: HttpRequest) -> HttpResponse:
        if not (isinstance(request.user, User) and site_of(request).admits(request.user)):
            return redirect_to_login(_destination(request))
        return view(request, request.user)

    return wrapper


@after_password
def second_factor(request: HttpRequest, user: User) -> HttpResponse:
    if repeated := submissions.answer_if_repeated(request):
        return repeated
    if is_complete(user):
        return HttpResponseRedirect(_destination(request))
    if not second_factors.is_enrolled(user):
        return _enrol(request, user)
    form = CodeForm(request.POST or None)
    if form.is_valid():
        try:
            device = second_factors.check(user, form.cleaned_data["code"])
        except Refusal as refusal:
            form.add_error("code", refusal.detail)
        else:
            _finish_sign_in(request, device)
            by_app = isinstance(device, TOTPDevice)
            act_of(request).log("pass second factor" if by_app else "use recovery code", user)
            return HttpResponseRedirect(_destination(request) if by_app else reverse("admin:security"))
    return page(request, "backoffice/staff/code.html", title=_("Enter your code"), form=form)


def security(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    enrolled = second_factors.is_enrolled(request.user)
    left = second_factors.recovery_codes_left(request.user)
    return page(
        request, "backoffice/staff/security.html", title=_("Your sign-in"), enrolled=enrolled, codes_left=left
    )


def new_app(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    return _enrol(request, request.user)


def new_recovery_codes(request: HttpRequest) -> HttpResponse:
    user, back = request.user, reverse("admin:security")
    assert isinstance(user, User)

    def perform(act: Act, values: object) -> HttpResponse:
        return _show_codes(request, second_factors.renew_recovery_codes(user, act=act), back=back)

    done = second_factors.is_enrolled(user) and submit(request, forms.Form(request.POST), perform, back=back)
    return done or HttpResponseRedirect(back)


def _enrol(request: HttpRequest, user: User) -> HttpResponse:
    begun = AuthenticatorApp.objects.filter(user=user, confirmed=False, encrypted_key__isnull=False)
    device = begun.select_related("encrypted_key").filter(pk=request.session.get(ENROLLING)).first()
    if device is None or why_unreadable(device.encrypted_key.key):
        device = AuthenticatorApp.unconfirmed(user)
        request.session[ENROLLING] = device.pk

    def perform(act: Act, values: dict[str, Any]) -> HttpResponse:
        try:
            codes = second_factors.enrol(
                device, values["code"], act=act, session_key=request.session.session_key
            )
        except Refusal as refusal:
            raise forms.ValidationError({"code": refusal.detail}) from None
        _finish_sign_in(request, device)
        return _show_codes(request, codes, back=_destination(request))

    form = CodeForm(request.POST or None)
    if done := submit(request, form, perform, back=_destination(request)):
        return done
    return page(
        request,
        "backoffice/staff/enrol.html",
        title=_("Set up your second factor"),
        form=form,
        qr=segno.make(device.config_url).svg_data_uri(scale=4, light="#fff"),
        key=base64.b32encode(device.bin_key).decode(),
    )


def _show_codes(request: HttpRequest, codes: list[str], *, back: str) -> HttpResponse:
    return page(
        request,
        "backoffice/kit/secret.html",
        title=_("Your recovery codes"),
        secret="\n".join(codes),
        usage=_("Each one signs you in once if you lose your app. Keep them away from your phone."),
        back=back,
    )


def _finish_sign_in(request: HttpRequest, device: Device) -> None:
    request.session.cycle_key()
    django_otp.login(request, device)


def _destination(request: HttpRequest) -> str:
    wanted = request.GET.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
    return wanted if is_ours else reverse("admin:index")
