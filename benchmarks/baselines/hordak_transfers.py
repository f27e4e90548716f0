"""The same movements as django-hordak's transfers: a collection for every bet, and a payout for a winner."""

import sys
import time
from decimal import Decimal
from itertools import cycle

import django
from django.db import transaction

from benchmarks.studio import RETURNS

django.setup()

from hordak.models import Account, AccountType  # noqa: E402
from moneyed import Money  # noqa: E402


def account(name: str) -> Account:
    return Account.objects.create(name=name, type=AccountType.liability, currencies=["EUR"])


in_play, house = account("in play"), account("house")
wallets = [account(f"player {number}") for number in range(int(sys.argv[1]))]
started = time.perf_counter()
with transaction.atomic():
    for wallet, hundredths in zip(wallets, cycle(RETURNS.values())):
        in_play.transfer_to(house, Money(1, "EUR"))
        if hundredths:
            house.transfer_to(wallet, Money(Decimal(hundredths) / 100, "EUR"))
print(time.perf_counter() - started)
