from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from common import locks
from common.errors import Refusal
from cutcard import tasks
from cutcard.backoffice.floor import board_state
from rounds import public_state, retirement
from tables import sources
from tables.models import Incident, StaffAction
from tests.support.back_office import text_of
from tests.support.servers import wait_for
from tests.support.studio import BANKER_SIX

pytestmark = pytest.mark.both_databases
SOURCE_TABLES = "/admin/tables/sourcetable/"


@pytest.fixture
def admin(staff_client):
    return staff_client("Table admin")


def press(admin, row, view):
    url = f"/admin/tables/{row._meta.model_name}/{row.pk}/{view}/"
    return text_of(admin.post(url, {"reason": "Asked."}, follow=True))


def discovered(clock):
    return [stream.source_table.name for stream in board_state.read(clock()).discovered]


def open_incidents():
    tasks.watch()
    return list(Incident.objects.filter(resolved_at=None).values_list("code", flat=True))


def test_a_dismissed_table_stays_away_while_it_sends_and_loses_nothing(make_studio, admin, clock):
    studio = make_studio(bind=False)
    studio.send("card", {"pos": "nowhere"})
    press(admin, studio.source_table, "dismiss")
    assert studio.open()["status"] == "accepted"
    studio.send("card", {"pos": "nowhere"})
    studio.result(BANKER_SIX)
    assert (discovered(clock), open_incidents()) == ([], [])
    assert "Studio 1 / B001" not in text_of(admin.get(SOURCE_TABLES))
    assert "Studio 1 / B001" in text_of(admin.get(f"{SOURCE_TABLES}?bound=dismissed"))

    press(admin, studio.source_table, "bring-back")
    assert (discovered(clock), studio.round.status) == (["B001"], "settled")
    assert (
        StaffAction.objects.filter(action__in=["dismiss source table", "bring back source table"]).count()
        == 2
    )


def test_binding_brings_a_table_back_and_a_bound_one_cannot_be_dismissed(make_studio, admin):
    studio = make_studio(bind=False)
    press(admin, studio.source_table, "dismiss")
    studio.bind()
    assert "Unbind it first" in press(admin, studio.source_table, "dismiss")
    assert studio.source_table.dismissed_at is None


def test_a_retired_source_is_shut_out_and_quiet_and_its_open_bets_go_to_finance(studio, alice, admin, clock):
    studio.heartbeat(skew_seconds=-5)
    studio.open()
    alice.bet(banker=1000)
    assert "Bets in play at B001" in text_of(admin.get(f"/admin/tables/source/{studio.source.pk}/retire/"))
    press(admin, studio.source, "retire")
    assert alice.refusal(banker=100) == "BETTING_CLOSED"
    assert studio.heartbeat()["code"] == "UNAUTHENTICATED"

    studio.wait(1)
    assert (studio.round.status, studio.dispute.code) == ("held", "RESULT_MISSING")
    studio.wait(600)
    assert (open_incidents(), discovered(clock)) == ([], [])
    assert public_state.lobby(clock(), public_state.HUNDREDTHS) == []
    assert "Studio 1" not in text_of(admin.get("/admin/tables/source/"))
    assert "Studio 1 Retired" in text_of(admin.get("/admin/tables/source/?retired"))
    for refused in (studio.bind, lambda: sources.issue_token(studio.source, act=studio.act())):
        with pytest.raises(Refusal, match="is retired"):
            refused()


def test_a_result_that_was_acked_before_the_retirement_still_pays(studio, alice):
    studio.open()
    alice.bet(banker=1000)
    studio.workers_up = False
    studio.result(BANKER_SIX)
    retirement.retire(studio.source, act=studio.act())
    studio.workers_up = True
    studio.wait(1)
    assert (alice.net, studio.dispute) == (950, None)


def test_a_reinstated_source_plays_again_with_a_new_token(studio, alice, admin):
    studio.heartbeat()
    press(admin, studio.source, "retire")
    studio.wait(60)
    press(admin, studio.source, "reinstate")
    assert studio.heartbeat()["code"] == "UNAUTHENTICATED"
    token = sources.issue_token(studio.source, act=studio.act())
    studio.http.defaults["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    studio.bind()
    studio.open()
    assert (alice.refusal(banker=100), open_incidents()) == (None, [])


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_retiring_a_source_cannot_deadlock_with_moving_its_tables_to_another(studio, make_studio, admin):
    second = make_studio(table="B002", beside=studio)
    backups = [make_studio(table=name, bind=False) for name in ("B002", "B001")]

    def retire():
        try:
            press(admin, studio.source, "retire")
        finally:
            connection.close()

    def somebody_waits():
        with connection.cursor() as cursor:
            cursor.execute("SELECT COUNT(*) FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()[0]

    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():  # as the page that binds several tables does
            locks.staff_edit()
            backups[0].bind()
            retiring = pool.submit(retire)
            wait_for(somebody_waits)
            backups[1].bind()
        retiring.result()

    second.source.refresh_from_db()
    assert second.source.retired_at
    assert [each.table.code for each in backups] == ["B002", "B001"]
