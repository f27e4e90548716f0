"""While outbound calls are paused, nothing leaves and nothing is lost. Alerts are in test_alerts.py."""

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from cutcard import tasks
from cutcard.ops import backups, copies
from rounds.blackjack import mqtt
from tables import outbound_pause
from tables.models import Incident, Source, StaffAction
from tests.support import metrics
from tests.support.api import problem
from tests.support.back_office import text_of
from tests.support.studio import BANKER_SIX

pytestmark = pytest.mark.both_databases


def test_a_wallet_hears_nothing_until_the_resume_and_then_is_paid(wallet, studio):
    studio.open()
    sam = wallet.player("sam")
    sam.bet(banker=1000)
    call_command("outbound", "pause")
    wallet.pass_a_second()
    slip = {"round": studio.round.pk, "bets": [{"spot": "tie", "stake": 100}]}
    assert problem(sam.api.post("bets", slip, key="k")) == (503, "WALLET_UNAVAILABLE")
    assert sam.api.read("me")["balance"] == 99_000
    studio.result(BANKER_SIX)
    wallet.deliver()
    assert [name for name, _ in wallet.received] == ["debit"]

    call_command("outbound", "resume")
    wallet.deliver()
    assert wallet.balances["sam"] == 100_950


@pytest.mark.django_db(transaction=True)
def test_no_mqtt_session_is_opened_until_the_resume(monkeypatch):
    monkeypatch.setattr(mqtt, "_stay_connected", lambda source, stop: stop.wait())
    source, sessions = Source.objects.create(name="Camera", mqtt_url="mqtt://127.0.0.1:1"), {}
    backups.treat_as_restored()
    mqtt._sync_sessions(sessions)
    assert (sessions, Source.objects.get().mqtt_fault) == ({}, "outbound calls are paused")

    call_command("outbound", "resume")
    mqtt._sync_sessions(sessions)
    running = sessions[source.pk]
    call_command("outbound", "pause")
    mqtt._sync_sessions(sessions)
    assert running.stop.is_set()


def test_a_copy_is_paused_before_anything_has_noticed_it(db):
    assert not outbound_pause.is_paused()
    connection.cursor().execute("UPDATE tables_origin SET place = 'elsewhere'")
    assert outbound_pause.is_paused()


@pytest.mark.django_db(transaction=True)
def test_the_pause_shows_until_it_ends(staff_client, client, settings, caplog, capsys):
    settings.METRICS_TOKEN = metrics.TOKEN
    staff = staff_client("Finance")
    outbound_pause._remind.cache_clear()

    def signs():
        tasks.watch()
        return [
            "cutcard outbound resume" in text_of(staff.get("/admin/settlement/dispute/")),
            Incident.objects.filter(code="OUTBOUND_PAUSED", resolved_at=None).exists(),
            metrics.figures(client.get("/metrics", headers=metrics.AUTHORIZED))["outbound_paused",] == 1,
            "cutcard outbound resume" in capsys.readouterr().out,
        ]

    call_command("outbound", "pause", "--restored")
    assert signs() == [True] * 4
    assert "Outbound calls are paused" in caplog.text
    with pytest.raises(CommandError, match="only with pause"):
        call_command("outbound", "resume", "--restored")
    call_command("outbound", "resume")
    assert signs() == [False] * 4
    logged = StaffAction.objects.filter(action__contains="outbound").order_by("pk")
    assert [each.action for each in logged] == ["pause outbound calls", "resume outbound calls"]


def test_every_table_whose_ids_are_skipped_exists(db):
    assert set(copies.PUBLIC_IDS) <= set(connection.introspection.table_names())
