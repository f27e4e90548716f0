import pytest
from django.db import OperationalError, connection, transaction

from cutcard.ops.postgres.base import closed_by_server
from tables.models import Source
from tests.support.servers import wait_for

pytestmark = [pytest.mark.postgres, pytest.mark.django_db(transaction=True)]


def freeze_in_a_transaction():
    with transaction.atomic():
        connection.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = 1")
        wait_for(lambda: closed_by_server(connection.connection.fileno()))
        Source.objects.count()


def test_a_process_that_froze_in_a_transaction_meets_an_outage_and_then_carries_on():
    with pytest.raises(OperationalError):
        freeze_in_a_transaction()
    assert Source.objects.count() == 0
