from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError
from django.utils import timezone

from common.errors import Refusal
from tables.staff_log import Act


class StaffCommand(BaseCommand):
    """A command for a staff operation. The operation is logged, and a refusal is printed as one line."""

    def act(self) -> Act:
        return Act(by=None, now=timezone.now(), reason="From the command line.")

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.detail) from None
        except ValidationError as error:
            faults = (f"{field}: {' '.join(messages)}" for field, messages in error.message_dict.items())
            raise CommandError(" ".join(faults)) from None
