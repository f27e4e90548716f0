import logging
import os
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from cutcard.ops.workers import work_in_processes

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Process events and settle rounds. Run as many as you need, on any machines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        default = min(max(os.cpu_count() or 2, 2), 8)
        parser.add_argument(
            "--concurrency", type=int, default=default, help=f"processes for events ({default})"
        )

    def handle(self, *, concurrency: int, **options: Any) -> None:
        if settings.EMBEDDED:
            raise CommandError("A worker needs REDIS_URL. Without it, `cutcard serve` runs its own.")
        if concurrency < 1:
            raise CommandError("--concurrency must be at least 1.")
        logger.info("The worker is starting.", extra={"concurrency": concurrency})
        sys.exit(work_in_processes(concurrency))
