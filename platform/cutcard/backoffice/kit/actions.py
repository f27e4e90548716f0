"""Staff actions. Every form goes through `submit`, and most are on a page of their own, `action_page`."""

from collections.abc import Callable, Mapping
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from common.errors import Refusal
from cutcard.backoffice.kit import stale_forms, submissions
from cutcard.backoffice.kit.pages import act_of, page, require
from tables.staff_log import Act

Perform = Callable[[Act, dict[str, Any]], str | HttpResponse]


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label=gettext_lazy("Reason"),
        max_length=500,
        widget=forms.Textarea({"rows": 2}),
        help_text=gettext_lazy("It goes in the staff log."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["reason"] = self.fields.pop("reason")  # after a subclass's own fields


def submit(
    request: HttpRequest,
    form: forms.BaseForm,
    perform: Perform,
    *,
    back: str,
    depends_on: Mapping[Any, object] | None = None,
) -> HttpResponse | None:
    """Call `perform(act, cleaned_data)` for a posted form: once, and only if its page is still true.

    `perform` returns a message to show at `back`, or a response. `depends_on` is what must not have changed,
    by label, beside the form's own fields. None means that nothing was done: show the form again.
    """
    if request.method != "POST":
        return None
    for field in filter(stale_forms.is_secret, form):
        if field.data:  # should the form come back, this is empty, and must not be sent like that unnoticed
            field.field.widget.attrs |= {"required": True, "placeholder": _("Type it again")}

    def is_stale() -> bool:
        if changes := stale_forms.catch_up(form, depends_on or {}):
            messages.error(request, render_to_string("backoffice/kit/changed.html", {"changes": changes}))
        return bool(changes)

    def work() -> str | HttpResponse | None:
        if not is_stale() and form.is_valid():
            try:
                return perform(act_of(request, form.cleaned_data.get("reason", "")), form.cleaned_data)
            except Refusal as refusal:
                messages.error(request, refusal.detail)
            except ValidationError as error:
                for name, errors in error.update_error_dict({}).items():
                    form.add_error(name if name in form.fields else None, errors)
        return None

    try:
        return submissions.once(request, work, back=back)
    except Refusal as already_sent:
        messages.error(request, already_sent.detail)
        is_stale()
        return None


def action_page(
    request: HttpRequest,
    *,
    permission: str,
    title: StrOrPromise,
    perform: Perform,
    back: str,
    form: Callable[..., forms.BaseForm] = ReasonForm,
    template: str = "backoffice/kit/action.html",
    depends_on: Mapping[Any, object] | None = None,
    **context: Any,
) -> HttpResponse:
    """Show a form that asks for a reason, and `submit` it.

    The default template also reads `intro`, `facts` (a mapping), `button` and `danger`.
    """
    require(request, permission)
    asked = form(data=request.POST if request.method == "POST" else None)
    if done := submit(request, asked, perform, back=back, depends_on=depends_on):
        return done
    shown = stale_forms.sign(asked, depends_on or {})
    return page(request, template, title=title, form=asked, back=back, shown=shown, **context)
