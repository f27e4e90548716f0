from typing import Any

from django.contrib.auth.management.commands import createsuperuser
from django.contrib.auth.models import User
from django.db.models.signals import post_save, pre_save

from common import names
from cutcard.management.base import StaffCommand, receiving


class Command(StaffCommand, createsuperuser.Command):
    help = "Add a superuser, who can then add the other staff."

    def handle(self, *args: Any, **options: Any) -> None:
        with (
            receiving(pre_save, User, lambda user: names.require_distinct(user, "username")),
            receiving(
                post_save, User, lambda user: self.act().log("add user", user, after={"superuser": True})
            ),
        ):
            super().handle(*args, **options)
