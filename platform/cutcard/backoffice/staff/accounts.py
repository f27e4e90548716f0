"""Staff accounts. No role may change them, so that is left to superusers."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext
from django_otp.plugins.otp_static.models import StaticDevice
from django_otp.plugins.otp_totp.models import TOTPDevice

from cutcard.backoffice.kit.actions import action_page
from cutcard.backoffice.kit.lists import column
from cutcard.backoffice.kit.model_admin import Button, history_of
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.paging import ROW_ID
from cutcard.backoffice.kit.templatetags.backoffice import NOTHING, ago
from cutcard.backoffice.staff import roles
from cutcard.backoffice.staff.account_pages import (
    AccountAdmin,
    PasswordForm,
    PersonForm,
    access_of,
    has_app,
    name_cell,
    second_factor_cell,
)
from tables.staff_log import Act

CHANGE = "auth.change_user"


class RolesField(forms.ModelMultipleChoiceField[Group]):
    def label_from_instance(self, role: Group) -> str:
        return _(role.name)


class RoleFilter(admin.SimpleListFilter):
    title = gettext_lazy("role")
    parameter_name = "groups__id__exact"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(str(role.pk), _(role.name)) for role in Group.objects.order_by("name")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> QuerySet[User]:
        chosen = self.value() or ""
        return queryset.filter(groups=int(chosen)) if ROW_ID.fullmatch(chosen) else queryset


class AccountForm(PersonForm):
    groups = RolesField(
        Group.objects.order_by("name"),
        to_field_name="name",
        label=gettext_lazy("Roles"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    class Meta(PersonForm.Meta):
        fields: tuple[str, ...] = ("first_name", "last_name", "email", "groups", "is_superuser", "is_active")


class NewAccountForm(PasswordForm, AccountForm):
    field_order = ["username", "password"]

    class Meta(AccountForm.Meta):
        fields = ("username", "first_name", "last_name", "email", "groups", "is_superuser")


class UserAdmin(AccountAdmin):
    edit_form = AccountForm
    change_permission = CHANGE

    title = gettext_lazy("Staff")
    lede = gettext_lazy("Who may sign in, and as what.")
    button = Button(gettext_lazy("Add a person"), "admin:auth_user_add", "auth.add_user")
    ordering = ("-is_active", "username")
    search_fields = ("username", "first_name", "last_name", "email")
    search_help_text = gettext_lazy("Name or email address")
    list_filter = (RoleFilter, "is_superuser", "is_active")

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        staff = User.objects.filter(portal_login=None)
        return staff.annotate(enrolled=has_app("pk")).prefetch_related("groups")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [
            column(_("User name"), lambda row: name_cell(request, row, row), "username", style="wide"),
            column(
                pgettext("person", "Name"),
                lambda row: row.get_full_name() or NOTHING,
                "first_name",
                style="wide",
            ),
            column(_("Roles"), lambda row: render_to_string("backoffice/staff/roles.html", {"person": row})),
            column(_("Second factor"), second_factor_cell, "enrolled"),
            column(_("Last sign-in"), lambda row: ago(row.last_login), "last_login"),
        ]

    def detail(self, request: HttpRequest, user: User) -> HttpResponse:
        return page(
            request,
            "backoffice/staff/account.html",
            title=str(user),
            original=user,
            person=user,
            may_change=request.user.has_perm(CHANGE),
            history=history_of(user),
            acts_alone={group.name for group in user.groups.all()} >= roles.KEPT_APART,
        )

    def add(self, request: HttpRequest) -> HttpResponse:
        form = NewAccountForm(request.POST or None, instance=User(is_staff=True))

        @transaction.atomic
        def perform(act: Act, values: dict[str, Any]) -> str:
            form.instance.set_password(values["password"])
            act.log("add user", form.save(), after=access_of(form.instance))
            return _("%(name)s can now sign in.") % {"name": form.instance}

        return action_page(
            request,
            permission="auth.add_user",
            title=_("Add a person"),
            form=lambda data: form,
            perform=perform,
            back=reverse("admin:auth_user_changelist"),
            button=_("Add"),
        )


def replace_djangos_pages() -> None:
    """Replace the default pages for users, groups and second factors with `UserAdmin`.

    They would show second factors' secrets, and edit roles that `migrate` then resets.
    """
    admin.site.unregister([User, Group, TOTPDevice, StaticDevice])
    admin.site.register(User, UserAdmin)
