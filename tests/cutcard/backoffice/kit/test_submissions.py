"""A form takes effect once, however often it is sent."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from cutcard.backoffice.kit import submissions
from settlement import operators
from settlement.models import Adjustment, Operator, OperatorKey
from tables.models import AlertChannel, Source, StaffAction, Submission
from tests.support.tabs import Tab

pytestmark = pytest.mark.both_databases


@pytest.fixture
def root(clock, staff_client):
    return staff_client("superuser")


@pytest.fixture
def rotation(root):
    operator = Operator.objects.create(name="Casino")
    return Tab(root, f"/admin/settlement/operator/{operator.pk}/rotate/")


def secret_on(tab):
    return re.search(r'id="secret">([^<]+)<', tab.page.text)[1]


def test_a_double_click_rotates_a_key_once_and_still_shows_it(rotation):
    first, second = (rotation.press("Rotate", reason="Leaked.", hours=0) for _ in range(2))

    assert secret_on(first) == secret_on(second)
    assert OperatorKey.objects.get().digest == OperatorKey.digest_of(secret_on(second))
    assert secret_on(first) not in str(list(Submission.objects.values()))


def test_a_secret_is_not_shown_to_whoever_resends_the_form_later(rotation, clock):
    key = secret_on(rotation.press("Rotate", reason="Leaked."))
    clock.advance(61)

    again = rotation.press("Rotate", reason="Leaked.")

    assert key not in again.page.text
    assert again.says == [
        "This form was already sent, so nothing was done again. What it made is not shown again."
    ]
    assert OperatorKey.objects.count() == 1


def test_somebody_else_with_the_same_key_is_not_given_the_secret(rotation, staff_client):
    key = secret_on(rotation.press("Rotate", reason="Leaked."))
    rotation.client = staff_client("Account manager")

    assert key not in rotation.press("Rotate", reason="Leaked.").page.text


def test_a_double_click_shows_a_new_sources_token_although_its_name_is_now_taken(root):
    tab = Tab(root, "/admin/tables/source/add/")

    assert len({secret_on(tab.press("Add source", name="Harbour")) for _ in range(2)}) == 1
    assert Source.objects.count() == 1


def test_a_double_click_adds_one_alert_channel(root):
    tab = Tab(root, "/admin/tables/alertchannel/add/")
    tab.press("Add channel", address="pit@example.com")

    [message] = tab.press("Add channel", address="pit@example.com").says

    assert message.startswith(
        "This form was already sent, so nothing was done again. The answer at the time: “Alerts now go to"
    )
    assert AlertChannel.objects.count() == 1


def test_a_double_click_replaces_the_recovery_codes_once(root):
    tab = Tab(root, "/admin/security/")

    assert len({secret_on(tab.press("Replace them")) for _ in range(2)}) == 1
    assert StaffAction.objects.filter(action="make recovery codes").count() == 1


def test_a_used_form_with_other_values_asks_first_and_keeps_them(alice, root):
    tab = Tab(root, f"/admin/settlement/player/{alice.player.pk}/adjust/")
    tab.press("Adjust", sign=1, amount="5", reason="An apology.")

    asked = tab.press("Adjust", sign=1, amount="7", reason="Another.")

    first = f"The answer at the time: “{Adjustment.objects.get()} is posted.”"
    assert f"already sent, with other values. {first}" in asked.says[0]
    asked.press("Adjust")
    assert alice.net == 1200


def test_a_refused_form_can_be_sent_again(rotation):
    assert "required" in rotation.press("Rotate").reads

    assert secret_on(rotation.press("Rotate", reason="Leaked."))


def test_a_form_that_did_not_finish_is_not_repeated_without_a_warning(root, monkeypatch):
    operator = Operator.objects.create(name="Casino")
    key = OperatorKey.objects.create(operator=operator, created_at=root.user.date_joined)
    tab = Tab(root, f"/admin/settlement/operator/{operator.pk}/revoke/?key={key.pk}")
    monkeypatch.setattr(submissions, "WAITS", 1)
    with monkeypatch.context() as patch:
        patch.setattr(operators, "revoke_key", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            tab.press("Revoke", reason="Leaked.")

    asked = tab.press("Revoke", reason="Leaked.")

    assert "did not finish" in asked.says[0]
    assert "is revoked" in asked.press("Revoke").says[0]


def test_old_submissions_are_deleted(rotation, root, clock):
    rotation.press("Rotate", reason="Leaked.")
    Submission.objects.update(at=clock() - submissions.KEPT_FOR)
    clock.advance(1)

    Tab(root, rotation.url).press("Rotate", reason="Again.")

    assert [each.at for each in Submission.objects.all()] == [clock()]


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("form", ["rotation", "recovery codes"])
def test_requests_that_arrive_together_all_get_the_one_secret(rotation, root, form):
    tab, button = (
        (rotation, "Rotate") if form == "rotation" else (Tab(root, "/admin/security/"), "Replace them")
    )
    start = threading.Barrier(3)

    def send(_):
        client = type(root)()
        client.cookies.load({"sessionid": root.cookies["sessionid"].value})
        start.wait(30)
        try:
            return secret_on(Tab(client, tab.url, tab.page).press(button, reason="Leaked."))
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(send, range(3)))) == 1
    assert StaffAction.objects.count() == 1
