from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from cutcard.management.base import StaffCommand
from tables.brokers import split_credentials
from tables.models import Source, Trust
from tables.sources import add_source

#: The options that are a source's fields as they stand.
PLAIN_OPTIONS = ("mqtt_5", "mqtt_round_topic", "mqtt_outcome_topic")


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
        parser.add_argument(
            "--mqtt-cert", type=Path, metavar="FILE", help="a client certificate, in PEM form"
        )
        parser.add_argument(
            "--mqtt-key", type=Path, metavar="FILE", help="its private key, with no passphrase"
        )
        parser.add_argument("--mqtt-5", action="store_true", help="use MQTT 5 in place of 3.1.1")
        for name in ("round", "outcome"):
            parser.add_argument(
                f"--mqtt-{name}-topic",
                metavar="PATTERN",
                help=f"default: {getattr(Source(), f'mqtt_{name}_topic')}",
            )

    def handle(
        self, *args: Any, name: str, trust: str, mqtt: str, mqtt_ca: Path | None, **options: Any
    ) -> None:
        given = {each: options[each] for each in PLAIN_OPTIONS if options.get(each)}
        source = Source(name=name.strip(), trust=trust, **given)
        source.mqtt_url, source.mqtt_username, source.mqtt_password = split_credentials(mqtt)
        source.mqtt_ca = _read(mqtt_ca)
        source.mqtt_certificate = _read(options.get("mqtt_cert"))
        source.mqtt_key = _read(options.get("mqtt_key"))
        self.stdout.write(add_source(source, act=self.act()))


def _read(pem: Path | None) -> str:
    return pem.read_text("ascii", errors="ignore") if pem else ""
