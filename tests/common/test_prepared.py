import pytest
from django.db import DataError, IntegrityError, OperationalError, connection, transaction

from common import prepared
from cutcard.ops.postgres.base import closed_by_server
from rounds.models import Round, Stream
from tables.models import Source
from tests.support.servers import wait_for
from tests.support.studio import BANKER_SIX

pytestmark = pytest.mark.both_databases


def fields(row):
    return {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}


def streams(*names):
    return Stream.objects.filter(source_table__name__in=names).select_related("round__shoe").order_by("pk")


def test_a_compiled_query_gives_what_the_orm_gives(studio, make_studio, django_assert_num_queries):
    studio.open()
    studio.deal(BANKER_SIX)
    studio.result(BANKER_SIX)
    make_studio(table="B002")
    with django_assert_num_queries(1):
        played, idle = prepared.compiled(streams)("B001", "B002", "'; --")
        assert (played.round.shoe.key, idle.round) == ("S1", None)
    assert [fields(played), fields(idle)] == list(map(fields, streams("B001", "B002")))
    assert fields(played.round) == fields(studio.round)


def test_tuples_and_times_come_and_go_as_they_do_through_the_orm(studio, clock):
    since = prepared.compiled(lambda at: Round.objects.filter(created_at__gte=at).values_list("created_at"))
    studio.open()
    assert since(clock()) == [(clock(),)]
    clock.advance(0.001)
    assert since(clock()) == []


def test_a_row_is_written_as_save_would_and_fails_as_it_would(db, clock):
    source = Source(name="Studio", clock_samples_ms=[1, 2])
    prepared.insert(source)
    source.heard_at, source.skew_ms = clock(), 2**40
    prepared.update(source, ["heard_at", "skew_ms"])
    assert fields(Source.objects.get()) == fields(source)
    with pytest.raises(IntegrityError), transaction.atomic():
        prepared.insert(Source(name="Studio"))


@pytest.mark.parametrize("count", [0, 1, 3])
def test_any_number_of_rows_are_written_at_once(db, count):
    prepared.insert_all([Source(name=f"%s '{n}", clock_samples_ms=[n]) for n in range(count)])
    sources = list(Source.objects.order_by("pk"))
    for source in sources:
        source.skew_ms, source.name = source.clock_samples_ms[0] * 2**40, "not to be saved"
    prepared.update_all(sources, ["skew_ms"])
    assert list(Source.objects.order_by("pk").values_list("name", "skew_ms")) == [
        (f"%s '{n}", n * 2**40) for n in range(count)
    ]


@pytest.mark.postgres
def test_rows_written_at_once_are_refused_and_not_cut_short(db):
    with pytest.raises(DataError), transaction.atomic():
        prepared.insert_all([Source(name="short"), Source(name="long" * 100)])


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_a_process_that_freezes_after_writing_rows_at_once_loses_its_locks():
    @transaction.atomic
    def write_and_freeze():
        prepared.execute("SET LOCAL idle_in_transaction_session_timeout = 200", [])
        prepared.insert_all([Source(name="one"), Source(name="two")])
        wait_for(lambda: closed_by_server(connection.connection.fileno()))

    with pytest.raises(OperationalError):
        write_and_freeze()
    connection.close()


@pytest.mark.postgres
def test_a_plan_made_for_an_empty_table_does_not_outlive_a_burst(db, monkeypatch):
    monkeypatch.setattr(prepared, "STATEMENTS_PER_PLAN", 50)
    scans = "SELECT idx_scan FROM pg_stat_xact_user_tables WHERE relname = 'burst'"
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE burst (id int PRIMARY KEY); ANALYZE burst")
        for _ in range(10):
            prepared.execute("SELECT * FROM burst WHERE id = %s", [1])
        cursor.execute("INSERT INTO burst SELECT generate_series(1, 10000)")
        for _ in range(15):
            prepared.execute("SELECT * FROM burst WHERE id = %s", [1], counts_as=10)
        assert cursor.execute(scans).fetchone()[0] >= 10
