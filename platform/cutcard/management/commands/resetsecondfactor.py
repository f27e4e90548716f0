from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError, CommandParser

from cutcard.backoffice.staff import second_factors
from cutcard.management.base import StaffCommand


class Command(StaffCommand):
    help = "Remove a person's second factor and unlock them, when no superuser can sign in to do it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        user = User.objects.filter(username=username).first()
        if user is None:
            raise CommandError(f"Nobody is called {username!r}.")
        second_factors.reset(user, act=self.act())
        second_factors.unlock(user, act=self.act())
        self.stdout.write(f"{user} sets up a new second factor at the next sign-in.")
