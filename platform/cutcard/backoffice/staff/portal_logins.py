"""The logins of operators' people. An account manager makes them, and cannot reach a staff account here."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from cutcard.backoffice.kit.actions import action_page
from cutcard.backoffice.kit.lists import column
from cutcard.backoffice.kit.model_admin import Button, Empty, history_of, url_of
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.templatetags.backoffice import NOTHING, ago, link_for
from cutcard.backoffice.staff.account_pages import (
    AccountAdmin,
    PasswordForm,
    PersonForm,
    has_app,
    name_cell,
    second_factor_cell,
)
from settlement.models import Operator, PortalLogin
from tables.staff_log import Act

ADD = "settlement.add_portallogin"


class NewLoginForm(PasswordForm, PersonForm):
    operator = forms.ModelChoiceField(
        Operator.objects.order_by("name"),
        label=gettext_lazy("Operator"),
        help_text=gettext_lazy(
            "They can read all of its players, bets and money. This cannot be changed later."
        ),
    )
    field_order = ["operator", "username", "password"]

    class Meta(PersonForm.Meta):
        fields = ("username", "first_name", "last_name", "email")


@admin.register(PortalLogin)
class PortalLoginAdmin(AccountAdmin):
    change_permission = "settlement.change_portallogin"

    title = gettext_lazy("Portal logins")
    lede = gettext_lazy("Operators' own people. Each reads one operator's portal, and nothing here.")
    button = Button(gettext_lazy("Add a login"), "admin:settlement_portallogin_add", ADD)
    empty = Empty(
        "passkey",
        gettext_lazy("No logins yet"),
        gettext_lazy("Add one for each person at an operator who needs its portal."),
    )
    ordering = ("-user__is_active", "operator__name", "user__username")
    search_fields = ("user__username", "user__first_name", "user__last_name", "user__email")
    search_help_text = gettext_lazy("Name or email address")
    list_filter = ("operator", "user__is_active")

    def get_queryset(self, request: HttpRequest) -> QuerySet[PortalLogin]:
        return PortalLogin.objects.select_related("user", "operator").annotate(enrolled=has_app("user"))

    def get_row(self, request: HttpRequest, pk: Any) -> User:
        login: PortalLogin = super().get_row(request, pk)
        return login.user

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [
            column(
                _("User name"), lambda row: name_cell(request, row, row.user), "user__username", style="wide"
            ),
            column(
                _("Operator"), lambda row: link_for(request, row.operator), "operator__name", style="wide"
            ),
            column(
                pgettext("person", "Name"),
                lambda row: row.user.get_full_name() or NOTHING,
                "user__first_name",
                style="wide",
            ),
            column(_("Second factor"), second_factor_cell, "enrolled"),
            column(_("Last sign-in"), lambda row: ago(row.user.last_login), "user__last_login"),
        ]

    def detail(self, request: HttpRequest, user: User) -> HttpResponse:
        return page(
            request,
            "backoffice/staff/portal_login.html",
            title=str(user),
            original=user.portal_login,
            person=user,
            may_change=request.user.has_perm(self.change_permission),
            address=request.build_absolute_uri(reverse("portal:index")),
            history=history_of(user),
        )

    def add(self, request: HttpRequest) -> HttpResponse:
        form = NewLoginForm(request.POST or None, initial={"operator": request.GET.get("operator")})

        @transaction.atomic
        def perform(act: Act, values: dict[str, Any]) -> HttpResponse:
            form.instance.set_password(values["password"])
            login = PortalLogin.objects.create(user=form.save(), operator=values["operator"])
            after = {
                "operator": login.operator.name,
                "name": login.user.get_full_name(),
                "email": values["email"],
            }
            act.log("add portal login", login.user, after=after)
            added = _("%(name)s can now sign in to the portal of %(operator)s.")
            messages.success(request, added % {"name": login, "operator": login.operator})
            return HttpResponseRedirect(url_of(login))

        return action_page(
            request,
            permission=ADD,
            title=_("Add a portal login"),
            form=lambda data: form,
            perform=perform,
            back=reverse("admin:settlement_portallogin_changelist"),
            button=_("Add"),
        )
