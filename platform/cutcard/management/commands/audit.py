from typing import Any

from django.core.management import BaseCommand, CommandError

from settlement import audit
from settlement.models import Entry


class Command(BaseCommand):
    help = "Prove the books from the ledger's rows, and name each difference. Safe while tables are playing."

    def handle(self, *args: Any, **options: Any) -> None:
        found = 0
        for difference in audit.differences(lambda check: self.stderr.write(f"Checking {check}", str)):
            self.stdout.write(difference)
            found += 1
        if found:
            raise CommandError(f"The audit found {found} difference{'s' * (found > 1)}.")
        if not Entry.objects.exists():
            self.stderr.write("The ledger is empty. Are DATABASE_URL and CUTCARD_HOME what the server uses?")
        self.stdout.write("The audit is clean.")
