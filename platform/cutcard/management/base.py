from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError
from django.db.models import Model
from django.db.models.signals import ModelSignal
from django.utils import timezone

from common.errors import Refusal
from tables.models.staff_log import COMMAND_LINE
from tables.staff_log import Act


class StaffCommand(BaseCommand):
    """A command for a staff operation. The operation is logged, and a refusal is printed as one line."""

    requires_system_checks = []  # they would load every view

    def act(self) -> Act:
        return Act(by=None, now=timezone.now(), reason=COMMAND_LINE)

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.detail) from None
        except ValidationError as error:
            faults = (f"{field}: {' '.join(messages)}" for field, messages in error.message_dict.items())
            raise CommandError(" ".join(faults)) from None


@contextmanager
def receiving(signal: ModelSignal, model: type[Model], callback: Callable[[Any], None]) -> Iterator[None]:
    """Call back with each row that the block saves. Django's own commands have no other hook."""

    def receiver(instance: Model, **_: Any) -> None:
        callback(instance)

    signal.connect(receiver, sender=model)
    try:
        yield
    finally:
        signal.disconnect(receiver, sender=model)
