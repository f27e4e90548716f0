"""What every page of the back office is built from."""

from collections.abc import Callable, Mapping
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.utils import timezone
from unfold.admin import ModelAdmin

from tables.admin.paging import NewestFirstList
from tables.problems import Refusal
from tables.staff import Act

SECRET = "(secret)"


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


class BaseAdmin(ModelAdmin):
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER

    def get_urls(self) -> list[Any]:
        """Without Django's history page, since the staff log is the history."""
        return [url for url in super().get_urls() if not (url.name or "").endswith("_history")]


class ReadOnlyAdmin(BaseAdmin):
    """Rows that change only through an operation, whoever is asking."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


class NewestFirstMixin(BaseAdmin):
    """For a table that grows without end: it is never counted, and never sorted by anything but its id."""

    ordering = ("-pk",)
    sortable_by = ()

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return NewestFirstList


class LoggedMixin(BaseAdmin):
    """Writes ordinary adds, edits and deletes to the staff log, with the form's `reason` if it has one."""

    #: The log says that these changed, and never to what.
    secret_fields: tuple[str, ...] = ("password", "digest")

    def save_model(self, request: HttpRequest, obj: Model, form: Any, change: bool) -> None:
        form.values_before = _values(self.model._default_manager.get(pk=obj.pk)) if change else {}
        super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        before, after = form.values_before, _values(form.instance)
        if changed := [name for name in after if name not in before or before[name] != after[name]]:
            act_of(request, form.cleaned_data.get("reason", "")).log(
                f"{'change' if change else 'add'} {self.opts.verbose_name}",
                form.instance,
                before=self._masked({name: before[name] for name in changed if change}),
                after=self._masked({name: after[name] for name in changed}),
            )

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        act_of(request).log(f"delete {self.opts.verbose_name}", obj, before=self._masked(_values(obj)))
        super().delete_model(request, obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for obj in queryset:
            self.delete_model(request, obj)

    def _masked(self, values: Mapping[str, object]) -> dict[str, object]:
        return {name: SECRET if name in self.secret_fields else value for name, value in values.items()}


def _values(obj: Model) -> dict[str, object]:
    return {
        **{field.name: field.value_from_object(obj) for field in obj._meta.fields if field.editable},
        **{field.name: sorted(map(str, field.value_from_object(obj))) for field in obj._meta.many_to_many},
    }
