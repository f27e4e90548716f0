from typing import Any

from django.db.models.signals import post_save
from django_otp.plugins.otp_static.management.commands import addstatictoken
from django_otp.plugins.otp_static.models import StaticToken

from cutcard.management.base import StaffCommand, receiving


class Command(StaffCommand, addstatictoken.Command):  # type: ignore[misc]
    help = "Give a person one more recovery code, and print it."

    def handle(self, *args: Any, **options: Any) -> None:
        with receiving(
            post_save, StaticToken, lambda code: self.act().log("add recovery code", code.device.user)
        ):
            super().handle(*args, **options)
