import logging
import threading
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from cutcard.ops.workers import report_alive
from cutcard.web.server import on_stop_signal
from rounds.blackjack.mqtt import consume

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Take blackjack rounds from every source's MQTT broker, and publish their outcomes. Run one."

    def handle(self, **options: Any) -> None:
        if settings.EMBEDDED:
            raise CommandError(
                "This needs REDIS_URL. Without it, `cutcard serve` talks to the brokers itself."
            )
        stop = threading.Event()
        on_stop_signal(stop.set)
        logger.info("The MQTT consumer is starting.")
        consume(stop, each_turn=report_alive)
