"""The list of operators, and each one's page."""

from functools import partial
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext, pgettext

from common import formats
from cutcard.backoffice.finance import limit_sets, operator_keys, operator_settings, operator_wallet
from cutcard.backoffice.finance.operator_settings import OperatorForm
from cutcard.backoffice.kit.actions import action_page
from cutcard.backoffice.kit.lists import column
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, Button, Empty, history_of
from cutcard.backoffice.kit.pages import page
from cutcard.backoffice.kit.paging import newest_first
from cutcard.backoffice.kit.templatetags.backoffice import NOTHING, badge, link_for
from settlement import players
from settlement.models import Operator
from settlement.setting_values import plain
from tables.models import Table
from tables.staff_log import Act


@admin.register(Operator)
class OperatorAdmin(BackOfficeAdmin):
    views = ("new",)
    row_views = (
        *("edit", "settings", "tables", "suspend", "reactivate"),
        *("issue", "rotate", "revoke", "wallet", "rotate_secret"),
        *("add_limit_set", "edit_limit_set", "default_limit_set", "delete_limit_set"),
    )
    # A leaked key is revoked without waiting for anybody's edit.
    edit_views = tuple(name for name in (*views, *row_views) if name != "revoke")
    settings = staticmethod(operator_settings.edit_settings)
    tables = staticmethod(operator_settings.edit_tables)
    suspend = staticmethod(operator_settings.suspend)
    reactivate = staticmethod(operator_settings.reactivate)
    wallet = staticmethod(operator_wallet.edit)
    rotate_secret = staticmethod(operator_wallet.rotate_secret)
    add_limit_set = staticmethod(limit_sets.add)
    edit_limit_set = staticmethod(limit_sets.edit)
    default_limit_set = staticmethod(limit_sets.make_default)
    delete_limit_set = staticmethod(limit_sets.delete)

    title = gettext_lazy("Operators")
    lede = gettext_lazy("The sites that bring players. Each calls the API with a key of its own.")
    button = Button(
        gettext_lazy("Add an operator"), "admin:settlement_operator_new", "settlement.add_operator"
    )
    empty = Empty(
        "storefront",
        gettext_lazy("No operators yet"),
        gettext_lazy("An operator registers players, and pays money into their wallets."),
    )
    ordering = ("name",)
    search_fields = ("name", "origins")
    search_help_text = gettext_lazy("Name or origin")
    list_filter = ("status", "sandbox")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Operator]:
        live = Q(keys__ends_at=None) | Q(keys__ends_at__gt=timezone.now())
        return Operator.objects.annotate(live_keys=Count("keys", filter=live))

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [
            column(_("Operator"), partial(_name, request), "name", style="wide"),
            column(_("Keys"), _keys, "live_keys"),
            column(_("Browser origins"), lambda row: formats.listed(row.origins) or NOTHING, style="wide"),
        ]

    def detail(self, request: HttpRequest, row: Operator) -> HttpResponse:
        return page(
            request,
            "backoffice/finance/operator.html",
            title=str(row),
            original=row,
            page=newest_first(request, row.keys.all()),
            any_origin=settings.CORS_ALLOW_ALL_ORIGINS,
            now=timezone.now(),
            standing=_standing(row),
            suspension=operator_settings.suspension_of(row),
            # With no limit nothing keeps a running sum, and this page must open quickly.
            credit_in_use=None if row.credit_limit is None else operator_settings.credit_in_use(row),
            wallet_timeout=operator_wallet.timeout_of(row),
            share=plain(row.revenue_share),
            tables=Table.objects.filter(code__in=row.tables).order_by("-private", "code"),
            limit_sets=limit_sets.rows(row),
            logins=row.portal_logins.select_related("user").order_by("-user__is_active", "user__username"),
            history=history_of(row),
        )

    def new(self, request: HttpRequest) -> HttpResponse:
        def perform(act: Act, data: dict[str, Any]) -> HttpResponse:
            operator = Operator(name=data["name"], origins=data["origins"])
            return operator_keys.show_key(request, operator, players.add_operator(operator, act=act))

        return action_page(
            request,
            permission="settlement.add_operator",
            title=_("Add an operator"),
            intro=_("A site that brings players. Its first key is shown on the next page."),
            form=partial(OperatorForm, Operator()),
            perform=perform,
            back=reverse("admin:settlement_operator_changelist"),
            button=_("Add operator"),
        )

    def edit(self, request: HttpRequest, row: Operator) -> HttpResponse:
        return operator_settings.edit(request, row)

    def issue(self, request: HttpRequest, row: Operator) -> HttpResponse:
        return operator_keys.issue(request, row)

    def rotate(self, request: HttpRequest, row: Operator) -> HttpResponse:
        return operator_keys.rotate(request, row)

    def revoke(self, request: HttpRequest, row: Operator) -> HttpResponse:
        return operator_keys.revoke(request, row)


def _name(request: HttpRequest, operator: Operator) -> str:
    return format_html("{} {}", link_for(request, operator), _standing(operator))


def _standing(operator: Operator) -> str:
    suspended = (
        badge(pgettext("operator", "suspended"), "bad")
        if operator.status == Operator.Status.SUSPENDED
        else ""
    )
    sandbox = badge(_("sandbox"), "info") if operator.sandbox else ""
    return format_html("{} {} {}", suspended, sandbox, badge(_("seamless")) if operator.is_seamless else "")


def _keys(operator: Any) -> str:
    if not operator.live_keys:
        return badge(_("no live key"), "warn")
    live = ngettext("%(count)s live", "%(count)s live", operator.live_keys)
    return live % {"count": operator.live_keys}
