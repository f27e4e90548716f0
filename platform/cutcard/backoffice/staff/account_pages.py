"""What the pages of staff accounts and of portal logins share."""

from typing import Any, ClassVar

from django import forms
from django.contrib.auth import password_validation
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, Model, OuterRef
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext
from django_otp.plugins.otp_totp.models import TOTPDevice

from common import names
from common.errors import Refusal
from cutcard.backoffice.kit.actions import ReasonForm, action_page
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, url_of
from cutcard.backoffice.kit.templatetags.backoffice import badge, link_for
from cutcard.backoffice.staff import second_factors, sessions
from tables.staff_log import Act


class PersonForm(ReasonForm, forms.ModelForm[User]):
    class Meta:
        model = User
        fields: tuple[str, ...] = ("first_name", "last_name", "email", "is_active")
        labels = {"is_superuser": gettext_lazy("Superuser"), "is_active": gettext_lazy("May sign in")}
        help_texts = {
            "is_superuser": gettext_lazy("Has every role, and manages these accounts."),
            "is_active": gettext_lazy("Turning this off signs them out. An account is never deleted."),
        }

    def clean(self) -> None:
        super().clean()
        if "username" in self.cleaned_data:
            names.require_distinct(User(username=self.cleaned_data["username"]), "username")


class PasswordForm(ReasonForm):
    password = forms.CharField(
        label=gettext_lazy("Password"),
        strip=False,
        max_length=256,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        validators=[password_validation.validate_password],
        help_text=gettext_lazy(
            "At least 8 characters, and not a common one. They can change it once they are in."
        ),
    )


class AccountAdmin(BackOfficeAdmin):
    """The actions on an account. Each acts on the user that `get_row` finds."""

    views = ("add",)
    row_views = ("edit", "password", "reset_second_factor", "unlock")
    edit_views = ("edit",)

    edit_form: ClassVar[type[PersonForm]] = PersonForm
    change_permission: ClassVar[str]

    def edit(self, request: HttpRequest, user: User) -> HttpResponse:
        form = self.edit_form(request.POST or None, instance=User.objects.get(pk=user.pk))

        @transaction.atomic
        def perform(act: Act, values: dict[str, Any]) -> str:
            if user == act.by and not (values["is_active"] and values["is_superuser"]):
                raise Refusal("OWN_ACCESS", _("Only another superuser can take away your own access."))
            before, after = access_of(user), access_of(form.save())
            if before["active"] != after["active"]:
                sessions.end_all(user, now=act.now)
            if changed := [name for name in after if after[name] != before[name]]:
                act.log(
                    "change user",
                    user,
                    before={name: before[name] for name in changed},
                    after={name: after[name] for name in changed},
                )
            return _("Saved.")

        return action_page(
            request,
            permission=self.change_permission,
            title=_("Edit %(name)s") % {"name": user},
            form=lambda data: form,
            perform=perform,
            back=_page_of(user),
            button=_("Save"),
        )

    def password(self, request: HttpRequest, user: User) -> HttpResponse:
        @transaction.atomic
        def perform(act: Act, values: dict[str, Any]) -> str:
            user.set_password(values["password"])
            user.save(update_fields=["password"])
            act.log("set password", user)
            return _("%(name)s has a new password.") % {"name": user}

        return action_page(
            request,
            permission=self.change_permission,
            title=_("Set the password of %(name)s") % {"name": user},
            intro=_("They are signed out everywhere."),
            form=PasswordForm,
            perform=perform,
            back=_page_of(user),
            button=_("Set password"),
        )

    def reset_second_factor(self, request: HttpRequest, user: User) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            second_factors.reset(user, act=act)
            return _("%(name)s has no second factor now.") % {"name": user}

        return action_page(
            request,
            permission=self.change_permission,
            title=_("Reset the second factor of %(name)s") % {"name": user},
            intro=_(
                "They are signed out everywhere. Whoever next gives their password sets up a new one, "
                "so be sure who is asking."
            ),
            perform=perform,
            back=_page_of(user),
            button=_("Reset"),
            danger=True,
        )

    def unlock(self, request: HttpRequest, user: User) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            second_factors.unlock(user, act=act)
            return _("%(name)s can try again now.") % {"name": user}

        return action_page(
            request,
            permission=self.change_permission,
            title=_("Unlock %(name)s") % {"name": user},
            intro=_("This forgets their wrong passwords and codes."),
            perform=perform,
            back=_page_of(user),
            button=_("Unlock"),
        )


def has_app(user_field: str) -> Exists:
    """Return an annotation that tells whether a row's user has set up a second factor."""
    return Exists(TOTPDevice.objects.filter(user=OuterRef(user_field), confirmed=True))


def name_cell(request: HttpRequest, row: Model, user: User) -> str:
    return format_html(
        "{} {}",
        link_for(request, row),
        "" if user.is_active else badge(pgettext("account", "disabled"), "bad"),
    )


def second_factor_cell(row: Any) -> str:
    return (
        badge(pgettext("second factor", "set up"), "good")
        if row.enrolled
        else badge(pgettext("second factor", "not yet"), "warn")
    )


def access_of(user: User) -> dict[str, object]:
    return {
        "name": user.get_full_name(),
        "email": user.email,
        "roles": ", ".join(sorted(group.name for group in user.groups.all())),
        "superuser": user.is_superuser,
        "active": user.is_active,
    }


def _page_of(user: User) -> str:
    return url_of(getattr(user, "portal_login", user))
