from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from cutcard.backoffice.kit.model_admin import BackOfficeAdmin
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.paging import newest_first
from tables.models import StaffAction


class Filter(forms.Form):
    """The list's filters. Each field's name is its queryset lookup."""

    by = forms.ModelChoiceField(User.objects.order_by("username"), required=False, empty_label="Anybody")
    action__icontains = forms.CharField(label="Action", required=False, max_length=64)
    target__icontains = forms.CharField(label="On", required=False, max_length=255)
    at__date__lte = forms.DateField(label="Up to", required=False, widget=forms.DateInput({"type": "date"}))


@admin.register(StaffAction)
class StaffActionAdmin(BackOfficeAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[StaffAction]:
        return StaffAction.objects.select_related("by")

    def listing(self, request: HttpRequest) -> HttpResponse:
        form, rows = Filter(request.GET), self.get_queryset(request)
        if form.is_valid():
            rows = rows.filter(**{name: value for name, value in form.cleaned_data.items() if value})
        found = newest_first(request, rows if form.is_valid() else rows.none())
        return page(request, "backoffice/staff/log.html", title="Staff log", page=found, form=form)

    def detail(self, request: HttpRequest, entry: StaffAction) -> HttpResponse:
        return page(request, "backoffice/staff/log_entry.html", title=str(entry), original=entry)
