import pytest

from settlement import alert_queue
from tables import alerts, incidents, standing_incidents
from tables.conditions import Condition, Kind
from tables.models import Alert, AlertChannel, Incident
from tests.support.back_office import text_of

pytestmark = pytest.mark.both_databases


@pytest.fixture
def look(studio, clock):
    """`look(True, seconds)` finds the source silent after that long, and returns the number of alerts."""
    alerts.add_channel(AlertChannel(kind="email", address="floor@example.com"), act=studio.act())

    def look(is_silent, seconds=10):
        clock.advance(seconds)
        found = [Condition(Kind.SOURCE_SILENT, "Silent.", studio.source)] if is_silent else []
        standing_incidents.track(found, now=clock())
        alert_queue.queue(clock())
        return Alert.objects.count()

    return look


def test_it_alerts_once_however_long_it_stands_and_is_shown_as_cleared_by_cutcard(look, staff_client):
    assert [look(True), look(True, 3600), look(False)] == [1, 1, 1]
    admin = staff_client("Table admin")
    assert "Cleared by Cutcard" in text_of(admin.get("/admin/tables/incident/?resolved"))
    assert "Cleared by Cutcard" in text_of(
        admin.get(f"/admin/tables/incident/{Incident.objects.get().pk}/change/")
    )


def test_a_flapping_source_alerts_once_in_a_quarter_of_an_hour(look):
    for _ in range(15):
        assert (look(True, 30), look(False, 30)) == (1, 1)
    assert Incident.objects.get().count == 15
    assert (look(True, 30), Incident.objects.count()) == (2, 2)


def test_one_that_came_back_without_an_alert_and_then_stays_is_alerted_again_once(look):
    assert [look(True), look(False), look(True), look(True, 900), look(True, 900)] == [1, 1, 1, 2, 2]
    assert len({alert.key for alert in Alert.objects.all()}) == 2


def test_resolved_by_an_admin_it_stays_resolved_until_the_fault_ends_and_returns(look, studio, staff):
    look(True)
    incidents.resolve(Incident.objects.get(), act=studio.act(staff("mei")))
    assert [look(True), look(True, 3600), look(False)] == [1, 1, 1]
    assert Incident.objects.get().resolved_by == staff("mei")
    assert (look(True), Incident.objects.filter(resolved_at=None).count()) == (2, 1)


def test_an_incident_from_before_the_upgrade_clears_too_and_no_other_kind_does(look, studio, clock):
    for code in ("CLOCK_SKEW", "INVALID_EVENT"):
        incidents.report(code, "Old.", about=studio.source, now=clock())
    look(False)
    assert Incident.objects.get(resolved_at=None).code == "INVALID_EVENT"
