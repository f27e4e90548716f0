from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from cutcard.web.server import serve


class Command(BaseCommand):
    help = (
        "Run the web server. Without REDIS_URL it also migrates, and runs the worker, the schedule and MQTT."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (127.0.0.1)")
        parser.add_argument("--port", type=int, default=8000, help="the port to listen on (8000)")
        parser.add_argument("--workers", type=int, default=1, help="web processes (1); more need REDIS_URL")

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        if workers < 1:
            raise CommandError("--workers must be at least 1.")
        if workers > 1 and settings.EMBEDDED:
            raise CommandError("--workers needs REDIS_URL: without it, everything runs in one process.")
        serve(host=host, port=port, processes=workers, on_ready=self.announce)

    def announce(self, url: str) -> None:
        self.stdout.write(f"Cutcard is serving {url} (staff: {url}/admin/). Ctrl-C stops it.")
        self.stdout.flush()
