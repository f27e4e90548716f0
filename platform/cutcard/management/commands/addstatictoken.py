from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError, CommandParser

from cutcard.backoffice.staff import second_factors
from cutcard.management.base import StaffCommand


class Command(StaffCommand):
    help = "Give a person one more recovery code, and print it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("-t", "--token", help="the code; a random one if left out")
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, token: str | None, **options: Any) -> None:
        user = User.objects.filter(username=username).first()
        if user is None:
            raise CommandError(f"Nobody is called {username!r}.")
        self.stdout.write(second_factors.add_recovery_code(user, token, act=self.act()))
