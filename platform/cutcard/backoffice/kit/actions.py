"""The page for a staff action: it asks for a reason, does the action, and shows the result."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from common.errors import Refusal
from cutcard.backoffice.kit.pages import act_of, page, require
from tables.staff_log import Act


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=500, widget=forms.Textarea({"rows": 2}), help_text="It goes in the staff log."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["reason"] = self.fields.pop("reason")  # after a subclass's own fields


def action_page(
    request: HttpRequest,
    *,
    permission: str,
    title: str,
    perform: Callable[[Act, dict[str, Any]], str | HttpResponse],
    back: str,
    form: Callable[..., forms.BaseForm] = ReasonForm,
    template: str = "backoffice/kit/action.html",
    **context: Any,
) -> HttpResponse:
    """Ask for a reason, then call `perform(act, cleaned_data)`, which returns a message or a response.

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
