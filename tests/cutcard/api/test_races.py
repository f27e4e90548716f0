"""Races on PostgreSQL, staged so that they happen every time.

Writes to one table are held back until every runner has got as far as it can. A test's twin takes the lock
away, and shows that the fault then really happens.
"""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, timedelta
from functools import partial

import pytest
from django.db import connection, transaction

from common import locks
from cutcard.ops.postgres import session
from settlement import cursors, ledger, sql
from settlement.books import Period
from settlement.models import Bet, Operator, PlayerToken
from tables.models import StaffAction
from tests.support.api import Api
from tests.support.races import on_its_own_connection, race, waiting
from tests.support.servers import wait_for
from tests.support.studio import BANKER_SIX, Bettor

pytestmark = [pytest.mark.postgres, pytest.mark.django_db(transaction=True)]

RUNNERS = 6
with_and_without_locks = pytest.mark.parametrize(
    "locked",
    [pytest.param(True, id="locked"), pytest.param(False, marks=pytest.mark.cooks_the_books, id="twin")],
)


@pytest.fixture(autouse=True)
def _locks(request, monkeypatch):
    if request.node.get_closest_marker("cooks_the_books"):
        monkeypatch.setattr(type(connection.features), "has_select_for_update", False)
        monkeypatch.setattr(locks, "_select", lambda *_: True)
        monkeypatch.setitem(sql.DIALECTS["for_update"], "postgresql", "")
        monkeypatch.setattr(sql, "_expand", sql._expand.__wrapped__)  # whose cache has the locks


def slips(bettors, **stakes):
    return [partial(bettor.refusal, key=f"slip-{n}", **stakes) for n, bettor in enumerate(bettors)]


@with_and_without_locks
def test_many_slips_never_overdraw_one_wallet(studio, alice, locked):
    studio.open()

    refusals = race(slips([alice] * RUNNERS, banker=40_000))

    expected = (RUNNERS - 2, 20_000) if locked else (0, 60_000)  # six slips, and one paid for
    assert (refusals.count("INSUFFICIENT_FUNDS"), alice.balance) == expected


def test_a_slip_sent_many_times_is_taken_once(studio, alice):
    studio.open()

    receipts = race([partial(alice.bet, key="one", banker=1000)] * RUNNERS)

    assert (receipts, alice.net) == ([receipts[0]] * RUNNERS, -1000)


def test_a_deposit_sent_many_times_is_made_once(alice, operator):
    deposit = partial(operator.post, "operator/players/alice/transfers", {"amount": 500}, key="one")

    answers = race([deposit] * RUNNERS, stalled="settlement_transfer")

    assert ({answer.content for answer in answers}, alice.net) == ({answers[0].content}, 500)


@with_and_without_locks
def test_deposits_at_once_cannot_pass_the_credit_limit_together(studio, operator, locked):
    bettors = [Bettor(studio, f"player-{n}", funds=0) for n in range(RUNNERS)]
    routes = [f"operator/players/{bettor.player}/transfers" for bettor in bettors]
    deposits = [partial(operator.post, route, {"amount": 1000}, key="in") for route in routes]

    def limit_and_deposit():  # while the first deposit, which saw no limit, is yet to commit
        Operator.objects.update(credit_limit=30)
        return deposits[1]()

    answers = race([deposits[0], limit_and_deposit, *deposits[2:]], stalled="settlement_transfer")

    assert [answer.status_code for answer in answers].count(201) == (3 if locked else RUNNERS)


def test_a_player_added_many_times_is_added_once(operator):
    add = partial(operator.post, "operator/players", {"external_id": "carol", "currency": "FUN"})

    answers = race([add] * RUNNERS, stalled="settlement_player")

    assert sorted(answer.status_code for answer in answers) == [200] * (RUNNERS - 1) + [201]


@with_and_without_locks
def test_a_bet_and_a_withdrawal_cannot_both_have_the_money(studio, alice, operator, locked):
    studio.open()
    withdraw = partial(operator.post, "operator/players/alice/transfers", {"amount": -100_000}, key="out")

    refusal, withdrawal = race([*slips([alice], banker=100_000), withdraw])

    assert (refusal, withdrawal.status_code, alice.balance) == (None, 422 if locked else 201, 0)


def test_an_erasure_does_not_deadlock_with_a_rotation_of_tokens(studio, operator, monkeypatch):
    carol, issue = Bettor(studio, "carol", funds=0), PlayerToken.issue

    def stall_and_issue(**fields):  # the old tokens are locked by now
        StaffAction.objects.select_for_update().exists()
        return issue(**fields)

    monkeypatch.setattr(PlayerToken, "issue", stall_and_issue)
    rotate = partial(operator.post, "operator/players/carol/tokens", {"overlap_seconds": 0})

    answers = race([rotate, partial(operator.delete, "operator/players/carol")], stalled="tables_staffaction")

    assert [answer.status_code for answer in answers] == [201, 204]
    assert {Api(token).get("me").status_code for token in (carol.token, answers[0].json()["token"])} == {401}


def test_a_deposit_that_waits_behind_an_erasure_is_refused(studio, operator):
    carol = Bettor(studio, "carol", funds=0)
    erase = partial(operator.delete, "operator/players/carol")
    deposit = partial(operator.post, "operator/players/carol/transfers", {"amount": 500}, key="in")

    answers = race([erase, deposit], stalled="tables_staffaction")

    assert ([answer.status_code for answer in answers], carol.balance) == ([204, 404], 0)


@with_and_without_locks
def test_no_bet_lands_after_the_close_has_been_acked(studio, alice, locked):
    studio.open()
    studio.workers_up = False

    def bets_at_the_ack():
        studio.close()
        return Bet.objects.count()

    refusal, at_the_ack = race([*slips([alice], banker=1000), bets_at_the_ack])

    assert (refusal, at_the_ack, len(alice.bets)) == (None, 1 if locked else 0, 1)


def test_a_close_waits_for_the_gate_for_longer_than_a_request_waits_for_other_locks(studio):
    def lock_timeout_at_the_gate():
        with transaction.atomic():
            session.set_lock_timeout(connection.connection, seconds=locks.LOCK_WAIT_S)
            limits = [session.show(connection.connection, "lock_timeout")]
            locks.gates([studio.source_table.pk])
            return [*limits, session.show(connection.connection, "lock_timeout")]

    studio.open()

    assert on_its_own_connection(lock_timeout_at_the_gate) == ["3s", "15s"]


def test_a_bet_that_waits_for_its_wallet_does_not_hold_up_the_close(studio, alice):
    studio.open()
    studio.workers_up = False
    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        ledger.lock_wallet(alice.player)
        slip = pool.submit(on_its_own_connection, *slips([alice], banker=1000))
        wait_for(waiting)
        connection.cursor().execute("SET LOCAL lock_timeout = '5s'")
        assert studio.close()["status"] == "accepted"

    assert slip.result() == "BETTING_CLOSED"


def test_a_bet_that_arrives_behind_the_close_is_refused(studio, alice, bob):
    studio.open()
    studio.workers_up = False
    early, late = slips([alice, bob], banker=1000)

    assert race([early, studio.close, late])[::2] == [None, "BETTING_CLOSED"]


@with_and_without_locks
def test_a_bet_that_races_the_result_is_not_stranded(studio, alice, locked):
    studio.open()

    race([*slips([alice], banker=1000), partial(studio.result, BANKER_SIX)])

    assert (studio.round.status, alice.bets[0].status) == ("settled", "won" if locked else "open")


@with_and_without_locks
@pytest.mark.parametrize("code", ["LIMIT_REACHED", "ABOVE_MAXIMUM"])
def test_slips_at_once_cannot_pass_a_limit_together(make_studio, code, locked):
    studio = make_studio(**({"banker__max": "20.00"} if code == "ABOVE_MAXIMUM" else {}))
    alice = Bettor(studio, "alice")
    if code == "LIMIT_REACHED":
        alice.api.put("me/limits", {"limits": [{"kind": "loss", "period": "day", "amount": 2000}]})
    studio.open()

    refusals = race(slips([alice] * RUNNERS, banker=1000))

    assert refusals.count(code) == (RUNNERS - 2 if locked else 0)


def test_players_at_once_cannot_pass_the_tables_cap_together(make_studio):
    studio = make_studio(max_exposure="20.00")
    bettors = [Bettor(studio, f"player-{n}") for n in range(RUNNERS)]
    studio.open()
    one_way, the_other = slips(bettors, player=1000, tie=100), slips(bettors, tie=100, player=1000)

    refusals = race([*one_way[::2], *the_other[1::2]], stalled="settlement_exposure")

    assert (refusals.count(None), refusals.count("TABLE_EXPOSURE")) == (2, RUNNERS - 2)


def test_tables_that_share_players_settle_together_without_deadlock(make_studio):
    tables = [make_studio(table=f"B{n}") for n in range(4)]
    bettors = [Bettor(tables[0], f"player-{n}") for n in range(4)]
    for n, table in enumerate(tables):
        table.open(seconds=60)
        for bettor in bettors[n:] + bettors[:n]:
            bettor.bet(table.round, banker=1000)

    settlements = [partial(table.result, BANKER_SIX) for table in tables]
    race([*settlements, *(partial(bettor.withdraw, 100) for bettor in bettors)], stalled="settlement_wallet")

    assert [bettor.net for bettor in bettors] == [4 * 950] * 4


@pytest.mark.parametrize("waits", [True, False], ids=["waiting", "twin"])
def test_the_cursor_does_not_pass_a_row_that_is_yet_to_commit(
    alice, bob, operator, clock, monkeypatch, waits
):
    monkeypatch.setattr(cursors, "WAIT_S", 0.01)
    if not waits:
        monkeypatch.setattr(cursors, "writers_have_finished", lambda table: True)

    def overtake_and_read():
        ledger.transfer(bob.player, amount=2, key="quick", now=clock())
        return operator.read(f"operator/transactions?after={start}")

    start = operator.read("operator/transactions")["cursor"]
    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        ledger.transfer(alice.player, amount=1, key="slow", now=clock())
        during = pool.submit(on_its_own_connection, overtake_and_read).result()
    after = operator.read(f"operator/transactions?after={during['cursor']}")

    assert [row["amount"] for row in during["results"] + after["results"]] == ([1, 2] if waits else [2])


@pytest.mark.parametrize("waits", [True, False], ids=["waiting", "twin"])
def test_the_feed_of_bets_does_not_pass_a_settlement_that_is_yet_to_commit(
    studio, make_studio, alice, bob, operator, monkeypatch, waits
):
    monkeypatch.setattr(cursors, "WAIT_S", 0.01)
    if not waits:
        monkeypatch.setattr(cursors, "writers_have_finished", lambda table: True)
    other = make_studio(table="B002")
    for table, bettor in [(studio, alice), (other, bob)]:
        table.open()
        bettor.bet(table.round, banker=1000)

    def overtake_and_read():
        other.result(BANKER_SIX)
        return operator.read(f"operator/bets?after={start}")

    start = operator.read("operator/bets")["cursor"]
    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        studio.result(BANKER_SIX)
        during = pool.submit(on_its_own_connection, overtake_and_read).result()
    after = operator.read(f"operator/bets?after={during['cursor']}")

    settled = [row["external_id"] for row in during["results"] + after["results"]]
    assert (settled, bool(during["next"])) == ((["alice", "bob"], True) if waits else (["bob"], False))


def test_a_day_is_not_closed_while_a_settlement_that_began_in_it_is_yet_to_commit(
    studio, alice, operator, clock
):
    def summary(day):
        read = partial(operator.read, f"operator/summary?day={day}")
        found = pool.submit(on_its_own_connection, read).result()
        return found["closed"], [total["revenue"] for total in found["results"]]

    studio.open()
    alice.bet(banker=1000)
    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            studio.result(BANKER_SIX)
            day = clock().date()
            clock.advance(2 * 24 * 60 * 60)
            assert (summary(day), summary(day - timedelta(days=2))) == ((False, []), (True, []))
        assert summary(day) == (True, [-950])


def test_a_day_is_not_closed_while_work_that_began_in_it_has_a_lock_and_no_row_yet(studio, alice, clock):
    today = Period.of_days(clock().date(), clock().date(), UTC)
    is_closed = partial(on_its_own_connection, partial(today.is_closed, today.end + timedelta(days=1)))

    with ThreadPoolExecutor(1) as pool:
        for lock in (
            partial(locks.stream, studio.source_table.pk),
            partial(ledger.lock_wallet, alice.player),
        ):
            with transaction.atomic():
                assert (alice.net, pool.submit(is_closed).result()) == (0, True)  # a reader does not count
                lock()
                assert not pool.submit(is_closed).result()
