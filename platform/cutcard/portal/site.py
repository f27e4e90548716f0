"""The portal's admin site: who gets in, what they may do, and which pages it has."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.functional import SimpleLazyObject
from django.views.decorators.http import require_safe

from cutcard.backoffice.finance import reports, search
from cutcard.backoffice.site import TwoFactorSite
from cutcard.portal import home, pages

#: Django's views that look up a row of any model.
LEFT_OUT = ("autocomplete", "view_on_site")
PERMISSIONS = {
    reports.READ,
    *(f"{model._meta.app_label}.view_{model._meta.model_name}" for model in pages.MODELS),
}


class Reader(SimpleLazyObject):
    """A user who may view the portal's models and do nothing else, whatever their account is granted."""

    def has_perm(self, permission: str, obj: object = None) -> bool:
        return permission in PERMISSIONS

    def has_module_perms(self, app_label: str) -> bool:
        return any(permission.startswith(f"{app_label}.") for permission in PERMISSIONS)


class Portal(TwoFactorSite):
    settings_name = "UNFOLD_PORTAL"

    def admits(self, user: User | AnonymousUser) -> bool:
        return hasattr(user, "portal_login")

    def admin_view(self, view: Callable[..., HttpResponse], cacheable: bool = False) -> Any:
        """Protect a view, and run it for the user's operator and in its time zone."""

        @wraps(view)
        def for_operator(request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
            user = request.user
            request.user, request.portal_operator = Reader(lambda: user), user.portal_login.operator
            with timezone.override(request.portal_operator.zone):
                response = view(request, *args, **kwargs)
                return response.render() if isinstance(response, TemplateResponse) else response

        return super().admin_view(for_operator, cacheable)

    def extra_urls(self) -> list[URLPattern]:
        find, report = (self.admin_view(require_safe(view)) for view in (search.find, reports.show))
        return [
            *super().extra_urls(),
            path("find/", find, name="finance_search"),
            *(
                path(f"reports/{name}/", report, {"name": name}, name=f"report_{name}")
                for name in pages.REPORTS
            ),
        ]

    def get_urls(self) -> list[Any]:
        return [url for url in super().get_urls() if getattr(url, "name", None) not in LEFT_OUT]

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return home.show(request)


portal = Portal(name="portal")
for model, model_admin in pages.MODELS.items():
    portal.register(model, model_admin)
