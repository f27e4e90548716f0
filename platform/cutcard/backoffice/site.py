from typing import Any
from urllib.parse import urlencode

from django.contrib.auth.models import AnonymousUser, User
from django.contrib.auth.views import LogoutView
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, path, reverse
from django.views.i18n import set_language
from unfold.sites import UnfoldAdminSite

from cutcard.backoffice.finance import day_close, reports, search
from cutcard.backoffice.floor import board
from cutcard.backoffice.kit.pages import act_of
from cutcard.backoffice.staff import sign_in
from settlement.reports import REPORTS
from tables.staff_actions import Action


class TwoFactorSite(UnfoldAdminSite):  # type: ignore[misc]
    """An admin site that asks for a password and a second factor. The portal is one too."""

    login_form = sign_in.LoginForm

    def admits(self, user: User | AnonymousUser) -> bool:
        """Tell whether this is a site that the user may sign in to."""
        raise NotImplementedError

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and self.admits(request.user) and sign_in.is_complete(request.user)

    def extra_urls(self) -> list[URLPattern]:
        return [
            path("language/", set_language, name="set_language"),
            path("second-factor/", sign_in.second_factor, name="second_factor"),
            # Admin logout needs a finished sign-in, so a half-finished one gets its own.
            path("second-factor/leave/", LogoutView.as_view(next_page="admin:login"), name="leave"),
            path("security/", self.admin_view(sign_in.security), name="security"),
            path("security/app/", self.admin_view(sign_in.new_app), name="new_app"),
            path("security/codes/", self.admin_view(sign_in.new_recovery_codes), name="new_recovery_codes"),
        ]

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """Return no apps. Django would list them for every page, and the sidebar has links of its own."""
        return []

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        return HttpResponseRedirect(reverse("admin:index"))

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if request.method == "GET" and self.admits(request.user) and not self.has_permission(request):
            query = urlencode({"next": request.GET.get("next", "")})
            return HttpResponseRedirect(f"{reverse('admin:second_factor')}?{query}")
        response: HttpResponse = super().login(request, extra_context)
        _log_if_done(request, response, "sign in with password")
        return response

    def logout(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if request.method == "POST" and request.user.is_authenticated:
            act_of(request).log("sign out", request.user)
        return super().logout(request, extra_context)

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        response = super().password_change(request, extra_context)
        _log_if_done(request, response, "change password")
        return response


class BackOffice(TwoFactorSite):
    def admits(self, user: User | AnonymousUser) -> bool:
        return user.is_staff and not hasattr(user, "portal_login")

    def extra_urls(self) -> list[URLPattern]:
        return [
            *super().extra_urls(),
            path("board/", self.admin_view(board.live), name="board"),
            path("find/", self.admin_view(search.find), name="finance_search"),
            path("close/", self.admin_view(day_close.show), name="report_close"),
            *(
                path(f"reports/{name}/", self.admin_view(reports.show), {"name": name}, name=f"report_{name}")
                for name in REPORTS
            ),
        ]

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return board.home(request)


def _log_if_done(request: HttpRequest, response: HttpResponse, action: Action) -> None:
    """Log the action if Django's own form succeeded, which it shows by redirecting."""
    if (
        request.method == "POST"
        and isinstance(response, HttpResponseRedirect)
        and request.user.is_authenticated
    ):
        act_of(request).log(action, request.user)
