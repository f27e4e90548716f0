from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator, validate_email
from django.db.models import Case, Count, Min, QuerySet, When
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext
from django.views.decorators.http import require_POST

from common.encryption import why_unreadable
from common.errors import Refusal
from common.formats import labelled, translated
from cutcard.backoffice.kit.actions import action_page
from cutcard.backoffice.kit.lists import column, strong, with_note
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin, Button, Empty, url_of
from cutcard.backoffice.kit.pages import act_of, page, require
from cutcard.backoffice.kit.templatetags.backoffice import ago, badge
from tables import alerts
from tables.models import AlertChannel
from tables.staff_log import Act

LIST = "admin:tables_alertchannel_changelist"


class ChannelForm(forms.Form):
    kind = forms.ChoiceField(
        label=gettext_lazy("Send by"),
        choices=AlertChannel.Kind.choices,
        initial="email",
        widget=forms.RadioSelect,
    )
    address = forms.CharField(
        label=gettext_lazy("Address"),
        max_length=500,
        help_text=gettext_lazy("An email address, or the webhook's URL. A URL is never shown again."),
    )
    incidents = forms.BooleanField(label=gettext_lazy("New incidents"), required=False, initial=True)
    disputes = forms.BooleanField(label=gettext_lazy("New disputes"), required=False, initial=True)

    def clean_address(self) -> str:
        address: str = self.cleaned_data["address"]
        by_email = self.cleaned_data.get("kind") == AlertChannel.Kind.EMAIL
        (validate_email if by_email else URLValidator(["http", "https"]))(address)
        return address

    def clean(self) -> None:
        if not (self.cleaned_data["incidents"] or self.cleaned_data["disputes"]):
            raise ValidationError(_("Choose incidents, disputes or both."))


@admin.register(AlertChannel)
class AlertChannelAdmin(BackOfficeAdmin):
    views = ("add",)
    row_views = ("test", "remove")
    edit_views = ("add",)

    title = gettext_lazy("Alerts")
    lede = gettext_lazy(
        "Who hears of a new incident or dispute. An alert that cannot be sent is tried again for a day."
    )
    button = Button(gettext_lazy("Add a channel"), "admin:tables_alertchannel_add", "tables.add_alertchannel")
    empty = Empty(
        "notifications_off",
        gettext_lazy("Nobody is alerted"),
        gettext_lazy("Add an email address or a webhook."),
    )
    change_list_template = "backoffice/floor/alerts.html"
    ordering = ("pk",)
    search_fields = ("email",)
    search_help_text = gettext_lazy("Email address")
    list_filter = ("kind", "incidents", "disputes")

    def get_queryset(self, request: HttpRequest) -> QuerySet[AlertChannel]:
        # A webhook's URL is a secret, so it must never be searched or sorted by.
        email = Case(When(kind=AlertChannel.Kind.EMAIL, then="address"))
        return AlertChannel.objects.annotate(
            email=email, backlog=Count("waiting"), waiting_since=Min("waiting__at")
        )

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        columns = [
            column(pgettext("alert", "Channel"), strong, "email", style="wide"),
            column(_("Hears of"), _subjects),
            column(_("Status"), _status, "failures"),
            column(_("Last sent"), lambda row: ago(row.sent_at), "sent_at"),
            column(
                pgettext("how many alerts", "Waiting"), lambda row: row.backlog, "backlog", style="number"
            ),
        ]
        may_change = request.user.has_perm("tables.change_alertchannel")
        return [*columns, column("", _buttons, style="number")] if may_change else columns

    def can_mail(self) -> bool:
        return bool(settings.EMAIL_HOST)

    def detail(self, request: HttpRequest, channel: AlertChannel) -> HttpResponse:
        return HttpResponseRedirect(reverse(LIST))

    def add(self, request: HttpRequest) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str | HttpResponse:
            channel = AlertChannel(**values, origin=request.build_absolute_uri("/").rstrip("/"))
            alerts.add_channel(channel, act=act)
            if channel.kind == AlertChannel.Kind.EMAIL:
                return _("Alerts now go to %(channel)s.") % {"channel": channel}
            return page(
                request,
                "backoffice/kit/secret.html",
                title=_("The webhook's signing secret"),
                secret=channel.signing_secret,
                usage=_(
                    "Each call's Cutcard-Signature header is the HMAC-SHA256 of its body with this secret."
                ),
                back=reverse(LIST),
            )

        return action_page(
            request,
            permission="tables.add_alertchannel",
            title=_("Add an alert channel"),
            form=ChannelForm,
            perform=perform,
            back=reverse(LIST),
            button=_("Add channel"),
        )

    @method_decorator(require_POST)
    def test(self, request: HttpRequest, channel: AlertChannel) -> HttpResponse:
        require(request, "tables.change_alertchannel")
        try:
            alerts.send_test(channel, act=act_of(request), path=reverse(LIST))
            messages.success(request, _("%(channel)s took the test alert.") % {"channel": channel})
        except Refusal as refusal:
            messages.error(request, labelled(channel, refusal.detail))
        return HttpResponseRedirect(reverse(LIST))

    def remove(self, request: HttpRequest, channel: AlertChannel) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str:
            alerts.remove_channel(channel, act=act)
            return _("%(channel)s gets no more alerts.") % {"channel": channel}

        return action_page(
            request,
            permission="tables.delete_alertchannel",
            title=_("Remove %(channel)s") % {"channel": channel},
            intro=_("Alerts that are still waiting for it are dropped."),
            perform=perform,
            back=reverse(LIST),
            button=_("Remove"),
            danger=True,
        )


def _subjects(channel: AlertChannel) -> str:
    return format_html(
        "{} {}",
        badge(_("incidents")) if channel.incidents else "",
        badge(_("disputes")) if channel.disputes else "",
    )


def _status(channel: Any) -> str:
    """Say "working" only if the last attempt succeeded, and nothing shows that the next will not."""
    if channel.kind == AlertChannel.Kind.EMAIL and not settings.EMAIL_HOST:
        return with_note(badge(_("failing"), "bad"), translated(alerts.NO_MAIL_SERVER))
    if channel.kind == AlertChannel.Kind.WEBHOOK and (
        unreadable := why_unreadable(channel.address, channel.signing_secret)
    ):
        return with_note(badge(_("failing"), "bad"), unreadable.detail)
    if channel.failures:
        return with_note(badge(_("failing"), "bad"), channel.get_error_display())
    if channel.waiting_since and timezone.now() - channel.waiting_since > alerts.LEASE:
        return with_note(badge(_("delayed"), "warn"), _("Alerts are waiting. Check the workers and beat."))
    return badge(_("working"), "good") if channel.sent_at else badge(_("not used yet"))


def _buttons(channel: AlertChannel) -> str:
    """Return a row's buttons. The first posts the list's own form, which has the CSRF token."""
    return format_html(
        '<button class="cc-button cc-small" formaction="{}">{}</button> '
        '<a class="cc-button cc-small" href="{}">{}</a>',
        url_of(channel, "test"),
        _("Send a test"),
        url_of(channel, "remove"),
        _("Remove"),
    )
