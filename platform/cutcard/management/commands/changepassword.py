from typing import Any

from django.contrib.auth.management.commands import changepassword
from django.contrib.auth.models import User
from django.db.models.signals import post_save

from cutcard.management.base import StaffCommand, receiving


class Command(StaffCommand, changepassword.Command):
    help = "Set a person's password, which signs them out everywhere."

    def handle(self, *args: Any, **options: Any) -> str | None:
        with receiving(post_save, User, lambda user: self.act().log("set password", user)):
            return super().handle(*args, **options)
