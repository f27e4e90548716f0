"""Helpers for every page: check a permission, say who is acting, and render."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.utils import timezone
from django_stubs_ext import StrOrPromise

from settlement.models import Operator
from tables.staff_log import Act


def require(request: HttpRequest, permission: str) -> None:
    if not request.user.has_perm(permission):
        raise PermissionDenied


def site_of(request: HttpRequest) -> Any:
    """Return the admin site that the request is for: the portal, or else the back office."""
    return getattr(request, "admin_site", admin.site)


def operator_of(request: HttpRequest) -> Operator | None:
    """Return the operator whose portal this is, or None in the back office."""
    return getattr(request, "portal_operator", None)


def act_of(request: HttpRequest, reason: str = "") -> Act:
    if not request.user.is_authenticated:
        raise PermissionDenied
    return Act(request.user, timezone.now(), reason)


def page(request: HttpRequest, template: str, *, title: StrOrPromise, **context: Any) -> TemplateResponse:
    """Render a page in the site's layout. Pass a registered model's row as `original` for breadcrumbs."""
    if original := context.get("original"):
        context.setdefault("opts", original._meta)
    return TemplateResponse(
        request, template, {**site_of(request).each_context(request), "title": title, **context}
    )
