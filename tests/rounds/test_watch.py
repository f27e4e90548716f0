"""Whatever stops a table's bets is on every page, in the lobby and in an incident, until it ends."""

from decimal import Decimal

import msgspec
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cutcard import tasks
from rounds import binding, crashing_events, pausing, table_settings
from rounds.feed import inbox
from settlement.models import Currency
from tables import sources
from tables.models import Incident, Source, Table
from tests.support.back_office import text_of
from tests.support.blackjack import clean
from tests.support.studio import BANKER_SIX

DEALER = {"dealer": {"id": "7", "name": "Mei"}}


def after(studio, seconds):
    """Let time pass, and return the codes of the incidents that stand."""
    studio.wait(seconds)
    tasks.watch()
    if studio.workers_up:
        studio.work()
    return sorted(Incident.objects.filter(stands=True, resolved_at=None).values_list("code", flat=True))


def lobby(player):
    return player.api.get("tables/B001").json()["status"]


def configure(studio, **changes):
    binding.configure(studio.table, changes, act=studio.act())


def store_unchecked(studio, **changes):
    """Give the table settings that only an earlier release would have saved."""
    terms = msgspec.structs.replace(table_settings.load(studio.table.terms_id), **changes)
    Table.objects.update(terms=table_settings.store(terms))


# Each of these stops the bets, yields, and then mends the fault.


def gap(studio):
    lost = studio.event("shoe.start")
    studio.send("dealer.change", DEALER)
    yield
    studio.post(lost)
    studio.seq -= 1


def lost_counter(studio):
    studio.new_shoe()
    studio.seq = 0
    for _ in range(2):
        studio.send("dealer.change", DEALER)
    yield
    inbox.restart(studio.source_table.pk, act=studio.act())


def silence(studio):
    studio.heartbeat()
    yield
    studio.heartbeat()


def slow_clock(studio):
    studio.set_source(skew_ms=5000)
    yield
    studio.heartbeat()


def parked_event(studio):
    crashing_events.park(studio.source_table.pk, KeyError(), now=studio.clock())
    yield
    crashing_events.retry(studio.source_table.pk, act=studio.act())


def wrong_game(studio):
    studio.send("dealer.change", DEALER, game="dragontiger")
    yield


def long_margin(studio):
    configure(studio, margin_ms=25_000)
    studio.open(20)
    yield
    configure(studio, margin_ms=1000)


def late_rounds(studio):
    for _ in range(2):
        studio.open(-1)
    yield


def barred_rounds(studio):
    for _ in range(2):
        studio.send("card", {"pos": "nowhere"}, round=studio.number + 1)
        studio.open()
    yield


def rounds_that_never_open(studio):
    for _ in range(2):
        studio.number += 1
        studio.result(BANKER_SIX)
    yield


def rounds_out_of_order(studio):
    studio.number = 900
    studio.open()
    studio.result(BANKER_SIX)
    studio.number = 0
    for _ in range(2):
        studio.open()
    yield
    inbox.restart(studio.source_table.pk, act=studio.act())


def rounds_closed_within_the_margin(studio):
    configure(studio, margin_ms=5000)
    for _ in range(2):
        studio.open(20)
        studio.close()
    yield


def tiny_cap(studio):
    store_unchecked(studio, max_exposure=Decimal("0.01"))
    yield
    configure(studio, max_exposure="")


def only_side_bets(studio):
    configure(
        studio, side_bets_close_at=2, **{f"{spot}.enabled": False for spot in ("player", "banker", "tie")}
    )
    studio.open()
    studio.open()
    yield
    configure(studio, side_bets_close_at="", **{"banker.enabled": True})


def ten_minutes_of_rejected_events(studio):
    for _ in range(4):
        studio.send("round.open", {"closesAt": "soon"})
        studio.clock.advance(150)
    yield


def five_quiet_minutes(studio):
    studio.clock.advance(300)
    yield


@pytest.mark.parametrize(
    ("fault", "code", "badge", "why"),
    [
        (gap, "SEQUENCE_GAP", "Events missing", "must resend"),
        (lost_counter, "SEQUENCE_STUCK", "Counter lost", "restart the stream"),
        (silence, "SOURCE_SILENT", "Source silent", "Nothing has come"),
        (slow_clock, "CLOCK_SKEW", "Clock off", "5000 ms off"),
        (parked_event, "EVENT_PARKED", "Event parked", "keeps failing"),
        (wrong_game, "WRONG_GAME", "Wrong game", "sends dragontiger"),
        (long_margin, "MARGIN_TOO_LONG", "Margin too long", "safety margin"),
        (late_rounds, "ROUNDS_MISSED", "Rounds take no bets", "had ended when it arrived"),
        (barred_rounds, "ROUNDS_MISSED", "Rounds take no bets", "rejected before it opened"),
        (rounds_that_never_open, "ROUNDS_MISSED", "Rounds take no bets", "no round.open"),
        (rounds_out_of_order, "ROUNDS_MISSED", "Rounds take no bets", "after a later round"),
        (rounds_closed_within_the_margin, "ROUNDS_MISSED", "Rounds take no bets", "within the safety margin"),
        (tiny_cap, "SETTINGS_BLOCK_BETS", "Settings allow no bet", "max_exposure"),
        (only_side_bets, "SETTINGS_BLOCK_BETS", "Settings allow no bet", "side_bets_close_at"),
        (ten_minutes_of_rejected_events, "NO_ROUNDS", "No rounds", "no round has begun"),
        (five_quiet_minutes, "TABLE_QUIET", "No events", "sent nothing"),
    ],
)
def test_a_fault_is_told_to_everyone_and_clears_itself(studio, alice, staff_client, fault, code, badge, why):
    story = fault(studio)
    next(story)
    assert (after(studio, 15), lobby(alice)) == ([code], "maintenance")
    admin = staff_client("Table admin")
    assert badge in text_of(admin.get("/admin/board/"))
    page = text_of(admin.get(f"/admin/tables/table/{studio.table.pk}/change/"))
    assert badge in page
    assert why in page

    next(story, None)
    studio.open()
    assert lobby(alice) == "open"
    alice.bet(banker=100)
    assert after(studio, 2) == []
    assert Incident.objects.get(code=code).is_cleared


def test_it_is_scheduled_often_enough_for_an_incident_within_30_seconds(settings):
    every_s = {each["task"]: each["schedule"] for each in settings.CELERY_BEAT_SCHEDULE.values()}
    assert 15 + every_s[tasks.watch.name] + every_s[tasks.alert.name] < 30


def test_every_page_gives_the_same_status(studio, staff_client):
    admin = staff_client("Table admin")
    urls = [
        "/admin/tables/table/",
        f"/admin/tables/table/{studio.table.pk}/change/",
        f"/admin/tables/sourcetable/{studio.source_table.pk}/change/",
        f"/admin/tables/source/{studio.source.pk}/change/",
    ]
    studio.heartbeat()
    assert all('cc-good">open<' in admin.get(url).text for url in urls)
    assert "Connected" in text_of(admin.get("/admin/tables/source/"))
    next(gap(studio))
    for url in urls:
        page = admin.get(url).text
        assert ("Events missing" in page, 'cc-good">open<' in page) == (True, False), url
    listed = text_of(admin.get("/admin/tables/source/"))
    assert ("1 table stopped" in listed, "Connected" in listed) == (True, False)


def test_a_gap_that_is_filled_soon_and_one_late_round_are_no_incidents(studio, alice):
    story = gap(studio)
    next(story)
    assert after(studio, 14) == []
    next(story, None)
    for seconds in (-1, 20, -1):
        studio.open(seconds)
    assert (after(studio, 2), studio.incidents, lobby(alice)) == ([], [], "open")


@pytest.mark.parametrize("type_", ["round.open", "table.snapshot"])
def test_one_round_that_arrives_in_its_last_second_is_not_blamed_on_the_margin(studio, alice, type_):
    studio.number = 1
    if type_ == "round.open":
        delayed = studio.event(type_, {"closesAt": studio.clock.stamp(20)})
        studio.clock.advance(19.5)
        studio.post(delayed)
    else:
        studio.snapshot("betting", closesAt=studio.clock.stamp(2.5))
    assert alice.refusal(banker=100) == "BETTING_CLOSED"
    assert (after(studio, 2), lobby(alice)) == ([], "open")


def test_rounds_during_a_pause_are_not_missed(studio, alice, staff):
    pausing.pause(table=studio.table, act=studio.act(staff("mei")))
    for _ in range(3):
        studio.open()
    pausing.resume(table=studio.table, act=studio.act(staff("mei")))
    assert (after(studio, 2), lobby(alice)) == ([], "open")


def test_a_studio_that_has_closed_its_tables_may_fall_silent(studio, alice):
    studio.heartbeat()
    studio.send("table.status", {"status": "closed"})
    assert (after(studio, 600), lobby(alice)) == ([], "closed")
    studio.snapshot()
    assert (after(studio, 2), lobby(alice)) == ([], "open")


def test_silence_is_one_incident_however_many_tables_it_stops(studio, make_studio):
    make_studio(table="B002", beside=studio)
    studio.heartbeat()
    assert after(studio, 10) == ["SOURCE_SILENT"]


def test_a_worker_is_woken_only_for_a_table_whose_players_see_the_wrong_status(
    studio, make_studio, monkeypatch
):
    make_studio(table="B002")
    studio.heartbeat()
    studio.clock.advance(10)
    monkeypatch.setattr("rounds.feed.wakeups.wake_workers", (woken := []).extend)
    tasks.watch()
    assert woken == [studio.source_table.pk]


def test_events_that_no_worker_takes_are_an_incident(studio):
    studio.workers_up = False
    studio.open()
    assert [after(studio, 14), after(studio, 1)] == [[], ["WORKERS_BEHIND"]]
    studio.work()
    assert after(studio, 2) == []


def test_a_source_with_no_token_left_is_an_incident(studio):
    sources.revoke_token(studio.source.tokens.get(), act=studio.act())
    assert after(studio, 2) == ["NO_TOKEN"]
    sources.issue_token(studio.source, act=studio.act())
    assert after(studio, 2) == []


def test_the_incident_of_a_table_that_paused_itself_clears_when_it_is_resumed(studio):
    configure(studio, result_timeout_seconds=30)
    for _ in range(3):
        studio.open()
    studio.wait(60)
    assert after(studio, 2) == ["TABLE_PAUSED"]
    pausing.resume(table=studio.table, act=studio.act())
    assert after(studio, 2) == []


def test_limits_that_hold_no_whole_stake_of_a_currency_show(studio, staff_client):
    Currency.objects.create(code="JPY", decimals=0, multiplier=Decimal("0.00001"))
    assert "No stake fits in JPY" in text_of(staff_client("Table admin").get("/admin/board/"))


def test_a_camera_source_shows_when_it_was_heard_and_whether_its_broker_is_read(camera, clock, staff_client):
    def page():
        return text_of(admin.get(f"/admin/tables/source/{camera.source.pk}/change/"))

    def incidents_after(seconds):
        clock.advance(seconds)
        tasks.watch()
        return list(Incident.objects.filter(resolved_at=None).values_list("code", flat=True))

    admin = staff_client("Table admin")
    camera.play(clean())
    sources.change_source(camera.source, {"mqtt_url": "mqtt://localhost"}, act=camera.act())
    assert incidents_after(14) == []
    assert "Last heard 14 s ago" in page()
    assert "No `cutcard mqtt` process is reading" in page()
    assert incidents_after(1) == ["MQTT_CONSUMER_DOWN"]

    Source.objects.update(mqtt_state="connected", mqtt_checked_at=clock())
    assert incidents_after(14) == []
    assert "Connection Broker connected" in page()
    assert incidents_after(1) == ["MQTT_CONSUMER_DOWN"]
    assert "Broker not read" in text_of(admin.get("/admin/board/"))


@pytest.mark.both_databases
def test_while_all_is_well_it_only_reads_and_no_more_for_more_tables(studio, make_studio):
    def queries():
        tasks.watch()  # fills the process's caches
        with CaptureQueriesContext(connection) as captured:
            tasks.watch()
        return [query["sql"].split()[0] for query in captured]

    studio.open()
    before = queries()
    for name in "CDE":
        make_studio(table=name).open()
    assert queries() == before == ["SELECT"] * 17
