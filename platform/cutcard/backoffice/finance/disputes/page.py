"""What every dispute's page has: its cause, its owner and its notes."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cutcard.backoffice.kit import stale_forms
from cutcard.backoffice.kit.actions import Perform, submit
from cutcard.backoffice.kit.model_admin import url_of
from cutcard.backoffice.kit.pages import page, require
from settlement import proposals
from settlement.disputes import notes
from settlement.models import Dispute
from tables.staff_log import Act

DECIDE = "settlement.change_dispute"
NOTES_SHOWN = 100


def deciders() -> QuerySet[User]:
    may = Q(is_superuser=True) | Q(groups__permissions__codename="change_dispute")
    return User.objects.filter(may, is_active=True, is_staff=True).distinct().order_by("username")


class OwnerForm(forms.Form):
    owner = forms.ModelChoiceField(
        deciders(),
        required=False,
        empty_label=gettext_lazy("Nobody"),
        widget=forms.Select({"aria-label": gettext_lazy("Owner")}),
        error_messages={"invalid_choice": gettext_lazy("Only somebody who can decide disputes can own one.")},
    )


class NoteForm(forms.Form):
    text = forms.CharField(
        label=gettext_lazy("Add a note"),
        max_length=2000,
        widget=forms.Textarea({"rows": 2, "placeholder": gettext_lazy("No player sees this.")}),
        error_messages={"required": gettext_lazy("A note needs some text.")},
    )


def dispute_page(request: HttpRequest, dispute: Dispute, template: str, **context: Any) -> HttpResponse:
    """Render a dispute's page. `template` must extend backoffice/finance/disputes/page.html."""
    proposals.mark_read(dispute.decisions.all(), request.user.pk)
    owner_form = OwnerForm(initial={"owner": dispute.owner_id})
    return page(
        request,
        template,
        title=str(dispute),
        original=dispute,
        dispute=dispute,
        may_decide=request.user.has_perm(DECIDE),
        notes=list(dispute.notes.select_related("by").order_by("-pk")[:NOTES_SHOWN])[::-1],
        owner_form=owner_form,
        shown=stale_forms.sign(owner_form, {}),
        note_form=NoteForm(request.POST if "text" in request.POST else None),
        **context,
    )


def assign(request: HttpRequest, dispute: Dispute) -> HttpResponse:
    def perform(act: Act, values: dict[str, Any]) -> str:
        notes.assign(dispute, values["owner"], act=act)
        if owner := values["owner"]:
            return _("%(dispute)s is now with %(owner)s.") % {"dispute": dispute, "owner": owner}
        return _("%(dispute)s is now with nobody.") % {"dispute": dispute}

    form = OwnerForm(request.POST, initial={"owner": dispute.owner_id})
    if done := submit_on_page(request, dispute, form, perform):
        return done
    for errors in form.errors.values():
        messages.error(request, " ".join(map(str, errors)))
    return HttpResponseRedirect(url_of(dispute))


def add_note(request: HttpRequest, dispute: Dispute) -> HttpResponse:
    def perform(act: Act, values: dict[str, Any]) -> str:
        notes.add_note(dispute, values["text"], act=act)
        return _("Your note is saved.")

    done = submit_on_page(request, dispute, NoteForm(request.POST), perform)
    return done or admin.site.get_model_admin(Dispute).detail(request, dispute)  # type: ignore[attr-defined]


def submit_on_page(
    request: HttpRequest, dispute: Dispute, form: forms.Form, perform: Perform
) -> HttpResponse | None:
    """Submit one of the forms on a dispute's page. None means that the page is to be shown again."""
    require(request, DECIDE)
    if request.method != "POST":
        return HttpResponseRedirect(url_of(dispute))
    return submit(request, form, perform, back=url_of(dispute))
