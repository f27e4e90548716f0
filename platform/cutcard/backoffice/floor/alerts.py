from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator, validate_email
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_POST

from common.errors import Refusal
from cutcard.backoffice.kit.actions import action_page
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin
from cutcard.backoffice.kit.pages import act_of, page, require
from tables import alerts
from tables.models import AlertChannel
from tables.staff_log import Act

LIST = "admin:tables_alertchannel_changelist"


class ChannelForm(forms.Form):
    kind = forms.ChoiceField(
        label="Send by", choices=AlertChannel.Kind.choices, initial="email", widget=forms.RadioSelect
    )
    address = forms.CharField(
        max_length=500, help_text="An email address, or the webhook's URL. A URL is never shown again."
    )
    incidents = forms.BooleanField(label="New incidents", required=False, initial=True)
    disputes = forms.BooleanField(label="New disputes", required=False, initial=True)

    def clean_address(self) -> str:
        address: str = self.cleaned_data["address"]
        by_email = self.cleaned_data.get("kind") == AlertChannel.Kind.EMAIL
        (validate_email if by_email else URLValidator(["http", "https"]))(address)
        return address

    def clean(self) -> None:
        if not (self.cleaned_data["incidents"] or self.cleaned_data["disputes"]):
            raise ValidationError("Choose incidents, disputes or both.")


@admin.register(AlertChannel)
class AlertChannelAdmin(BackOfficeAdmin):
    views = ("add",)
    row_views = ("test", "remove")

    def listing(self, request: HttpRequest) -> HttpResponse:
        channels = AlertChannel.objects.annotate(backlog=Count("waiting")).order_by("pk")
        can_mail = bool(settings.EMAIL_HOST)
        return page(
            request, "backoffice/floor/alerts.html", title="Alerts", channels=channels, can_mail=can_mail
        )

    def detail(self, request: HttpRequest, channel: AlertChannel) -> HttpResponse:
        return HttpResponseRedirect(reverse(LIST))

    def add(self, request: HttpRequest) -> HttpResponse:
        def perform(act: Act, values: dict[str, Any]) -> str | HttpResponse:
            channel = AlertChannel(**values, origin=request.build_absolute_uri("/").rstrip("/"))
            alerts.add_channel(channel, act=act)
            if channel.kind == AlertChannel.Kind.EMAIL:
                return f"Alerts now go to {channel}."
            return page(
                request,
                "backoffice/kit/secret.html",
                title="The webhook's signing secret",
                secret=channel.signing_secret,
                usage="Each call's Cutcard-Signature header is the HMAC-SHA256 of its body with this secret.",
                back=reverse(LIST),
            )

        return action_page(
            request,
            permission="tables.add_alertchannel",
            title="Add an alert channel",
            form=ChannelForm,
            perform=perform,
            back=reverse(LIST),
            button="Add channel",
        )

    @method_decorator(require_POST)
    def test(self, request: HttpRequest, channel: AlertChannel) -> HttpResponse:
        require(request, "tables.change_alertchannel")
        try:
            alerts.send_test(channel, act=act_of(request), path=reverse(LIST))
            messages.success(request, f"{channel} took the test alert.")
        except Refusal as refusal:
            messages.error(request, f"{channel}: {refusal.detail}")
        return HttpResponseRedirect(reverse(LIST))

    def remove(self, request: HttpRequest, channel: AlertChannel) -> HttpResponse:
        def perform(act: Act, _: dict[str, Any]) -> str:
            alerts.remove_channel(channel, act=act)
            return f"{channel} gets no more alerts."

        return action_page(
            request,
            permission="tables.delete_alertchannel",
            title=f"Remove {channel}",
            intro="Alerts that are still waiting for it are dropped.",
            perform=perform,
            back=reverse(LIST),
            button="Remove",
            danger=True,
        )
