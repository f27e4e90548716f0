from django.conf import settings
from django.http import HttpRequest
from django_otp.admin import OTPAdminSite
from unfold.forms import AuthenticationForm
from unfold.sites import UnfoldAdminSite


class BackOffice(UnfoldAdminSite, OTPAdminSite):
    # The second factor has pages of its own, after the password.
    login_form = AuthenticationForm
    login_template = None

    def has_permission(self, request: HttpRequest) -> bool:
        if settings.REQUIRE_OTP:
            return bool(super().has_permission(request))
        return request.user.is_active and request.user.is_staff
