import logging
import threading
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from cutcard.ops.workers import run_schedule
from cutcard.web.server import on_stop_signal

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Keep the schedule: the sweeper, alerts and the hourly audit. Run one."

    def handle(self, **options: Any) -> None:
        if settings.EMBEDDED:
            raise CommandError("Beat needs REDIS_URL. Without it, `cutcard serve` keeps the schedule.")
        stop = threading.Event()
        on_stop_signal(stop.set)
        logger.info("Beat is starting.")
        run_schedule(stop)
