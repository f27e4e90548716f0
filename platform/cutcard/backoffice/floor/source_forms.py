"""The forms that add and edit a source. Those that edit give values for `tables.sources.change_source`."""

from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext, pgettext_lazy

from common import formats
from cutcard.backoffice.kit.actions import ReasonForm
from cutcard.backoffice.kit.fields import SecretTextarea
from settlement import correction_guardrails
from tables.models import Source, Trust

GUARDRAIL_LABELS = {
    "correction_window_seconds": gettext_lazy("Time since the round settled (s)"),
    "correction_money": gettext_lazy("Money moved, in base units"),
    "corrections_per_round": gettext_lazy("Corrections to one round"),
    "corrections_per_hour": gettext_lazy("Corrections in an hour"),
    "correction_may_overdraw": gettext_lazy("A wallet may go below zero"),
}
LEVELS = {
    Trust.MANUAL: gettext_lazy("Manual: finance decides every correction"),
    Trust.GUARDED: gettext_lazy("Guarded: small, prompt corrections apply by themselves"),
    Trust.TRUSTED: gettext_lazy("Trusted: wider guardrails, and the cards outrank a wrong summary"),
}


def format_guardrail(value: int | Decimal) -> str:
    return (_("Yes") if value else _("No")) if isinstance(value, bool) else formats.number(value)


class NewSourceForm(forms.ModelForm[Source]):
    class Meta:
        model = Source
        fields = ("name",)
        help_texts = {"name": gettext_lazy("The studio's name. It starts at the manual level of trust.")}


class DetailsForm(ReasonForm, forms.ModelForm[Source]):
    class Meta:
        model = Source
        fields = ("name", "max_skew_ms", "replay_url")


class TrustForm(ReasonForm, forms.ModelForm[Source]):
    trust = forms.ChoiceField(
        label=pgettext_lazy("of trust", "Level"), choices=list(LEVELS.items()), widget=forms.RadioSelect
    )

    class Meta:
        model = Source
        fields = ("trust", *GUARDRAIL_LABELS)
        labels = GUARDRAIL_LABELS
        widgets = {
            "correction_may_overdraw": forms.Select(
                choices=[("", ""), ("True", gettext_lazy("Yes")), ("False", gettext_lazy("No"))]
            )
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in GUARDRAIL_LABELS:
            usual = (
                _("%(value)s if %(level)s")
                % {"value": format_guardrail(getattr(g, name)), "level": Trust(level).label.lower()}
                for level, g in correction_guardrails.DEFAULTS.items()
            )
            self.fields[name].help_text = _("Left empty: %(defaults)s.") % {
                "defaults": pgettext("between clauses", "; ").join(usual)
            }


class BrokerForm(ReasonForm, forms.ModelForm[Source]):
    """The MQTT broker's settings. Neither secret is ever shown, nor the password sent to another broker."""

    class Meta:
        model = Source
        fields = (
            *("mqtt_url", "mqtt_username", "mqtt_password", "mqtt_ca"),
            *("mqtt_certificate", "mqtt_key", "mqtt_5", "mqtt_round_topic", "mqtt_outcome_topic"),
        )
        widgets = {
            "mqtt_password": forms.PasswordInput({"autocomplete": "new-password"}),
            "mqtt_username": forms.TextInput({"autocomplete": "off"}),
            "mqtt_ca": forms.Textarea({"rows": 3}),
            "mqtt_certificate": forms.Textarea({"rows": 3}),
            "mqtt_key": SecretTextarea({"rows": 3, "autocomplete": "off", "spellcheck": "false"}),
        }
        help_texts = {
            "mqtt_password": gettext_lazy(
                "Left empty it stays as it is, unless the URL or the user name changes."
            ),
            "mqtt_key": gettext_lazy(
                "In PEM form. It is never shown. Left empty it stays, while there is a certificate."
            ),
        }

    def clean_mqtt_password(self) -> str:
        typed: str = self.data.get("mqtt_password", "")  # as typed: a space at its end is part of it
        same_login = not {"mqtt_url", "mqtt_username"} & set(self.changed_data)
        return typed or (self.instance.mqtt_password if same_login else "")

    def clean_mqtt_key(self) -> str:
        typed: str = self.cleaned_data["mqtt_key"]
        return typed or (self.instance.mqtt_key if self.data.get("mqtt_certificate", "").strip() else "")
