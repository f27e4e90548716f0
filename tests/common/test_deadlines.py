import pytest
from django.db import connection, transaction

from common import deadlines
from common.outages import TimedOut
from tables.models import Source

ENDLESS = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT 1 FROM n WHERE i = 0"


@pytest.mark.both_databases
def test_a_statement_is_cancelled_and_its_transaction_rolls_back(db):
    def work():
        with transaction.atomic(), connection.cursor() as cursor:
            Source.objects.create(name="Harbour")
            with deadlines.deadline(seconds=0):
                cursor.execute(ENDLESS)

    with pytest.raises(TimedOut):
        work()
    assert not Source.objects.exists()


def test_work_that_ends_in_time_keeps_its_own_errors_and_is_forgotten():
    with pytest.raises(KeyError), deadlines.deadline(seconds=60):
        raise KeyError
    assert not deadlines._watchdog.running
