"""What every page of the back office is built from."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.utils import timezone

from common.errors import Refusal
from tables.staff import Act


def require(request: HttpRequest, permission: str) -> None:
    if not request.user.has_perm(permission):
        raise PermissionDenied


def act_of(request: HttpRequest, reason: str = "") -> Act:
    if not request.user.is_authenticated:
        raise PermissionDenied
    return Act(request.user, timezone.now(), reason)


def page(request: HttpRequest, template: str, *, title: str, **context: Any) -> TemplateResponse:
    """A custom page in the site's frame. With `original`, a registered model's row, it gets breadcrumbs."""
    if original := context.get("original"):
        context.setdefault("opts", original._meta)
    return TemplateResponse(
        request, template, {**admin.site.each_context(request), "title": title, **context}
    )


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=500, widget=forms.Textarea({"rows": 2}), help_text="It goes in the staff log."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["reason"] = self.fields.pop("reason")  # after a subclass's own fields


def operation(
    request: HttpRequest,
    *,
    permission: str,
    title: str,
    perform: Callable[[Act, dict[str, Any]], str | HttpResponse],
    back: str,
    form: Callable[..., forms.BaseForm] = ReasonForm,
    template: str = "admin/shared/operation.html",
    **context: Any,
) -> HttpResponse:
    """Ask for a reason, then `perform(act, cleaned_data)`, which returns a message or a response.

    The default template also reads `intro`, `facts` (a mapping), `button` and `danger`.
    """
    require(request, permission)
    asked = form(data=request.POST if request.method == "POST" else None)
    if asked.is_valid():
        try:
            done = perform(act_of(request, asked.cleaned_data.get("reason", "")), asked.cleaned_data)
        except Refusal as refusal:
            messages.error(request, refusal.detail)
        else:
            if isinstance(done, HttpResponse):
                return done
            messages.success(request, done)
            return HttpResponseRedirect(back)
    return page(request, template, title=title, form=asked, back=back, **context)
