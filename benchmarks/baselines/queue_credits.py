"""Stores some credits and queues a task for each. It prints when it began, by the monotonic clock."""

import sys
import time

import django

django.setup()

from benchmarks.baselines.models import Credit  # noqa: E402
from benchmarks.baselines.tasks import app, send_credit  # noqa: E402

owed = Credit.objects.bulk_create(Credit(player=f"player-{n}", amount=195) for n in range(int(sys.argv[1])))
with app.producer_or_acquire() as producer:
    producer.connection.connect()
    print(time.monotonic())
    for credit in owed:
        send_credit.apply_async([credit.pk], producer=producer)
