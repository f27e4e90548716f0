from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from common import encryption
from cutcard.ops import keys


class Command(BaseCommand):
    help = "Encrypt every stored secret under the first encryption key. Safe while tables are playing."
    requires_system_checks = []  # they would load every view

    def add_arguments(self, parser: ArgumentParser) -> None:
        group = parser.add_mutually_exclusive_group()
        group.add_argument(
            "--new",
            action="store_true",
            help="first add a new key to the key file, which every process must share",
        )
        group.add_argument(
            "--list", dest="only_list", action="store_true", help="change nothing, and list the keys' ids"
        )

    def handle(self, *, new: bool, only_list: bool, **options: Any) -> None:
        try:
            self.rotate(new=new, only_list=only_list)
        except (encryption.UnreadableSecret, OSError) as error:
            raise CommandError(error) from None

    def rotate(self, *, new: bool, only_list: bool) -> None:
        if new:
            keys.add_new()
            self.stderr.write(f"Added a key to {settings.ENCRYPTION_KEYS_FILE}. Keep a copy of it.", str)
        unreadable = [] if only_list else list(keys.rotate())
        for line in unreadable:
            self.stderr.write(line)

        counts, known = keys.in_use(), [key.id for key in encryption.all_keys()]
        for key_id in dict.fromkeys([*known, *counts]):
            notes = {
                "encrypts": key_id == known[0],
                "from SECRET_KEY": key_id == known[-1],
                "missing": key_id not in known,
            }
            said = "".join(f", {note}" for note, applies in notes.items() if applies)
            self.stdout.write(f"Key {key_id}: {counts[key_id]} secret{'s' * (counts[key_id] != 1)}{said}")
        if unreadable:
            raise CommandError(f"Secrets that could not be read, and are as they were: {len(unreadable)}.")
