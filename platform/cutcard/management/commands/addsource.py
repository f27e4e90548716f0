from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from cutcard.management.base import StaffCommand
from tables.brokers import split_credentials
from tables.models import Source, Trust
from tables.sources import add_source


class Command(StaffCommand):
    help = "Add a source and print its token, once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--trust", choices=Trust.values, default=Trust.MANUAL.value, help="default: manual"
        )
        parser.add_argument(
            "--mqtt",
            default="",
            metavar="URL",
            help="the broker of its blackjack cameras: mqtt://[user:password@]host[:port], or mqtts://",
        )
        parser.add_argument(
            "--mqtt-ca", type=Path, metavar="FILE", help="the broker's certificate authority, in PEM form"
        )

    def handle(
        self, *args: Any, name: str, trust: str, mqtt: str, mqtt_ca: Path | None, **options: Any
    ) -> None:
        source = Source(name=name.strip(), trust=trust)
        source.mqtt_url, source.mqtt_username, source.mqtt_password = split_credentials(mqtt)
        source.mqtt_ca = mqtt_ca.read_text("ascii", errors="ignore") if mqtt_ca else ""
        self.stdout.write(add_source(source, act=self.act()))
