"""Staff accounts. No role may change them, so that is left to superusers."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import password_validation
from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django_otp.plugins.otp_static.models import StaticDevice
from django_otp.plugins.otp_totp.models import TOTPDevice

from common import names
from common.errors import Refusal
from cutcard.backoffice.kit.actions import ReasonForm, action_page
from cutcard.backoffice.kit.lists import column
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, Button, history_of, url_of
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.templatetags.backoffice import NOTHING, ago, badge, link_for
from cutcard.backoffice.staff import roles, second_factors, sessions
from tables.staff_log import Act

CHANGE = "auth.change_user"


class AccountForm(ReasonForm, forms.ModelForm[User]):
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"),
        to_field_name="name",
        label="Roles",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    class Meta:
        model = User
        fields = ("first_name", "last_name", "email", "groups", "is_superuser", "is_active")
        labels = {"is_superuser": "Superuser", "is_active": "May sign in"}
        help_texts = {
            "is_superuser": "Has every role, and manages these accounts.",
            "is_active": "Turning this off signs them out. An account is never deleted.",
        }


class PasswordForm(ReasonForm):
    password = forms.CharField(
        strip=False,
        max_length=256,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        validators=[password_validation.validate_password],
        help_text="At least 8 characters, and not a common one. They can change it once they are in.",
    )


class NewAccountForm(PasswordForm, AccountForm):
    field_order = ["username", "password"]

    class Meta(AccountForm.Meta):
        fields = ("username", "first_name", "last_name", "email", "groups", "is_superuser")

    def clean(self) -> None:
        super().clean()
        if "username" in self.cleaned_data:
            names.require_distinct(User(username=self.cleaned_data["username"]), "username")


class UserAdmin(BackOfficeAdmin):
    views = ("add",)
    row_views = ("edit", "password", "reset_second_factor", "unlock")
    edit_views = ("edit",)

    title = "Staff"
    lede = "Who may sign in, and as what."
    button = Button("Add a person", "admin:auth_user_add", "auth.add_user")
    ordering = ("-is_active", "username")
    search_fields = ("username", "first_name", "last_name", "email")
    search_help_text = "Name or email address"
    list_filter = ("groups", "is_superuser", "is_active")

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        apps = TOTPDevice.objects.filter(user=OuterRef("pk"), confirmed=True)
        return User.objects.annotate(enrolled=Exists(apps)).prefetch_related("groups")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        def name(user: User) -> str:
            return format_html(
                "{} {}", link_for(request, user), "" if user.is_active else badge("disabled", "bad")
            )

        return [
            column("User name", name, "username", style="wide"),
            column("Name", lambda row: row.get_full_name() or NOTHING, "first_name", style="wide"),
            column("Roles", lambda row: render_to_string("backoffice/staff/roles.html", {"person": row})),
            column(
                "Second factor",
                lambda row: badge("set up", "good") if row.enrolled else badge("not yet", "warn"),
                "enrolled",
            ),
            column("Last sign-in", lambda row: ago(row.last_login), "last_login"),
        ]

    def detail(self, request: HttpRequest, user: User) -> HttpResponse:
        return page(
            request,
            "backoffice/staff/account.html",
            title=str(user),
            original=user,
            history=history_of(user),
            acts_alone={group.name for group in user.groups.all()} >= roles.KEPT_APART,
        )

    def add(self, request: HttpRequest) -> HttpResponse:
        form = NewAccountForm(request.POST or None, instance=User(is_staff=True))

        @transaction.atomic
        def perform(act: Act, values: dict[str, Any]) -> str:
            form.instance.set_password(values["password"])
            act.log("add user", form.save(), after=_access(form.instance))
            return f"{form.instance} can now sign in."

        return action_page(
            request,
            permission="auth.add_user",
            title="Add a person",
            form=lambda data: form,
            perform=perform,
            back=reverse("admin:auth_user_changelist"),
            button="Add",
        )

    def edit(self, request: HttpRequest, user: User) -> HttpResponse:
        form = AccountForm(request.POST or None, instance=User.objects.get(pk=user.pk))

        @transaction.atomic
        def perform(act: Act, values: dict[str, Any]) -> str:
            if user == act.by and not (values["is_active"] and values["is_superuser"]):
                raise Refusal("OWN_ACCESS", "Only another superuser can take away your own access.")
            before, after = _access(user), _access(form.save())
            if before["active"] != after["active"]:
                sessions.end_all(user, now=act.now)
            if changed := [name for name in after if after[name] != before[name]]:
                act.log(
                    "change user",
                    user,
                    before={name: before[name] for name in changed},
                    after={name: after[name] for name in changed},
                )
            return "Saved."

        return action_page(
            request,
            permission=CHANGE,
            title=f"Edit {user}",
            form=lambda data: form,
            perform=perform,
            back=url_of(user),
            button="Save",
        )

    def password(self, request: HttpRequest, user: User) -> HttpResponse:
        @transaction.atomic
        def perform(act: Act, values: dict[str, Any]) -> str:
            user.set_password(values["password"])
            user.save(update_fields=["password"])
            act.log("set password", user)
            return f"{user} has a new password."

        return action_page(
            request,
            permission=CHANGE,
            title=f"Set the password of {user}",
            intro="They are signed out everywhere.",
            form=PasswordForm,
            perform=perform,
            back=url_of(user),
            button="Set password",
        )

    def reset_second_factor(self, request: HttpRequest, user: User) -> HttpResponse:
        def perform(act: Act, _: dict[str, Any]) -> str:
            second_factors.reset(user, act=act)
            return f"{user} has no second factor now."

        return action_page(
            request,
            permission=CHANGE,
            title=f"Reset the second factor of {user}",
            intro=(
                "They are signed out everywhere. Whoever next gives their password sets up a new one, "
                "so be sure who is asking."
            ),
            perform=perform,
            back=url_of(user),
            button="Reset",
            danger=True,
        )

    def unlock(self, request: HttpRequest, user: User) -> HttpResponse:
        def perform(act: Act, _: dict[str, Any]) -> str:
            second_factors.unlock(user, act=act)
            return f"{user} can try again now."

        return action_page(
            request,
            permission=CHANGE,
            title=f"Unlock {user}",
            intro="This forgets their wrong passwords and codes.",
            perform=perform,
            back=url_of(user),
            button="Unlock",
        )


def replace_djangos_pages() -> None:
    """Replace the default pages for users, groups and second factors with `UserAdmin`.

    They would show second factors' secrets, and edit roles that `migrate` then resets.
    """
    admin.site.unregister([User, Group, TOTPDevice, StaticDevice])
    admin.site.register(User, UserAdmin)


def _access(user: User) -> dict[str, object]:
    return {
        "name": user.get_full_name(),
        "email": user.email,
        "roles": ", ".join(sorted(group.name for group in user.groups.all())),
        "superuser": user.is_superuser,
        "active": user.is_active,
    }
