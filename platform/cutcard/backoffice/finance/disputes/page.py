"""What every dispute's page has: its cause, its owner and its notes."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from cutcard.backoffice.kit.model_admin import url_of
from cutcard.backoffice.kit.pages import act_of, page, require
from settlement.disputes import notes
from settlement.models import Dispute

DECIDE = "settlement.change_dispute"
NOTES_SHOWN = 100


def deciders() -> QuerySet[User]:
    may = Q(is_superuser=True) | Q(groups__permissions__codename="change_dispute")
    return User.objects.filter(may, is_active=True, is_staff=True).distinct().order_by("username")


class OwnerForm(forms.Form):
    owner = forms.ModelChoiceField(
        deciders(),
        required=False,
        empty_label="Nobody",
        widget=forms.Select({"aria-label": "Owner"}),
        error_messages={"invalid_choice": "Only somebody who can decide disputes can own one."},
    )


class NoteForm(forms.Form):
    text = forms.CharField(
        label="Add a note",
        max_length=2000,
        widget=forms.Textarea({"rows": 2, "placeholder": "No player sees this."}),
        error_messages={"required": "A note needs some text."},
    )


def dispute_page(request: HttpRequest, dispute: Dispute, template: str, **context: Any) -> HttpResponse:
    """Render a dispute's page. `template` must extend backoffice/finance/disputes/page.html."""
    return page(
        request,
        template,
        title=str(dispute),
        original=dispute,
        dispute=dispute,
        may_decide=request.user.has_perm(DECIDE),
        notes=list(dispute.notes.select_related("by").order_by("-pk")[:NOTES_SHOWN])[::-1],
        owner_form=OwnerForm(initial={"owner": dispute.owner_id}),
        note_form=NoteForm(),
        **context,
    )


def assign(request: HttpRequest, dispute: Dispute) -> HttpResponse:
    if form := _posted(request, OwnerForm):
        owner = form.cleaned_data["owner"]
        notes.assign(dispute, owner, act=act_of(request))
        messages.success(request, f"{dispute} is now with {owner or 'nobody'}.")
    return HttpResponseRedirect(url_of(dispute))


def add_note(request: HttpRequest, dispute: Dispute) -> HttpResponse:
    if form := _posted(request, NoteForm):
        notes.add_note(dispute, form.cleaned_data["text"], act=act_of(request))
        messages.success(request, "Your note is saved.")
    return HttpResponseRedirect(url_of(dispute))


def _posted(request: HttpRequest, kind: type[forms.Form]) -> forms.Form | None:
    """Return the form if it was posted and is valid. Its errors are shown on the next page."""
    require(request, DECIDE)
    form = kind(request.POST if request.method == "POST" else None)
    for errors in form.errors.values():
        messages.error(request, " ".join(map(str, errors)))
    return form if form.is_valid() else None
