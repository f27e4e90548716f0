import re

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from common import phrases
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.paging import newest_first
from tables import staff_actions
from tables.models import StaffAction


class Filter(forms.Form):
    """The list's filters. Each field's name is its queryset lookup."""

    by = forms.ModelChoiceField(
        User.objects.order_by("username"),
        label=pgettext_lazy("log", "By"),
        required=False,
        empty_label=gettext_lazy("Anybody"),
    )
    action__icontains = forms.CharField(label=pgettext_lazy("log", "Action"), required=False, max_length=64)
    target__icontains = forms.CharField(label=pgettext_lazy("log", "On"), required=False, max_length=255)
    at__date__lte = forms.DateField(
        label=gettext_lazy("Up to"), required=False, widget=forms.DateInput({"type": "date"})
    )

    def narrow(self, rows: QuerySet[StaffAction]) -> QuerySet[StaffAction]:
        lookups = {name: value for name, value in self.cleaned_data.items() if value}
        # An entry is stored in English, and a person looks for the words that they read.
        if typed := lookups.pop("action__icontains", "").casefold():
            labelled = [name for name, label in staff_actions.LABELS.items() if typed in label.casefold()]
            rows = rows.filter(Q(action__icontains=typed) | Q(action__in=labelled))
        if typed := lookups.pop("target__icontains", ""):
            rows = rows.filter(Q(target__icontains=typed) | _translated_name_has(typed))
        return rows.filter(**lookups)


def _translated_name_has(typed: str) -> Q:
    """Match the targets whose names have these words only in the reader's language, such as 争议 12."""
    words = re.findall(r"[0-9]+|[^0-9\s]+", typed.casefold())
    found, codes = Q(), {word: _codes_translated_with(word) for word in words}
    if any(codes.values()):
        for word, either in codes.items():
            # One name can hold another, so a code may be at any depth.
            in_phrase = Q(target_phrase__regex=f'"({"|".join(map(re.escape, either))})"') if either else Q()
            found &= Q(target__icontains=word) | in_phrase
    return found


def _codes_translated_with(word: str) -> list[str]:
    return [
        code
        for code, phrase in phrases.PHRASES.items()
        if word in _(phrase.english).casefold() and word not in phrase.english.casefold()
    ]


@admin.register(StaffAction)
class StaffActionAdmin(BackOfficeAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[StaffAction]:
        return StaffAction.objects.select_related("by")

    def listing(self, request: HttpRequest) -> HttpResponse:
        form, rows = Filter(request.GET), self.get_queryset(request)
        found = newest_first(request, form.narrow(rows) if form.is_valid() else rows.none())
        return page(request, "backoffice/staff/log.html", title=_("Staff log"), page=found, form=form)

    def detail(self, request: HttpRequest, entry: StaffAction) -> HttpResponse:
        return page(request, "backoffice/staff/log_entry.html", title=str(entry), original=entry)
