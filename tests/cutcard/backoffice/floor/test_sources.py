import re

import pytest

from common.errors import Refusal
from settlement import correction_guardrails
from tables import sources
from tables.models import Source, StaffAction
from tests.support.back_office import text_of

TOPICS = {"mqtt_round_topic": "in/{table}", "mqtt_outcome_topic": "out/{table}"}
BROKER = {"mqtt_url": "mqtt://localhost:1883", "mqtt_username": "cutcard", **TOPICS}


@pytest.fixture
def admin(staff_client):
    return staff_client("Table admin")


@pytest.fixture
def do(admin, studio):
    def do(view, **values):
        answer = admin.post(
            f"/admin/tables/source/{studio.source.pk}/{view}/", {"reason": "Asked.", **values}
        )
        studio.source.refresh_from_db()
        return answer

    return do


def token_on(page):
    return re.search(r"src_[\w-]{43}", text_of(page))[0]


def works(token, clock):
    try:
        return bool(sources.authenticate(token, clock()))
    except Refusal:
        return False


def last_logged():
    return StaffAction.objects.latest("pk")


def test_a_new_source_is_manual_and_its_token_is_shown_once(admin, clock):
    page = admin.post("/admin/tables/source/add/", {"name": "Harbour"})
    source = sources.authenticate(token_on(page), clock())
    assert (source.name, source.trust) == ("Harbour", "manual")
    assert "no-store" in page["Cache-Control"]
    assert token_on(page) not in admin.get(f"/admin/tables/source/{source.pk}/change/").text
    assert "already" in text_of(admin.post("/admin/tables/source/add/", {"name": "Harbour"}))


@pytest.mark.parametrize(
    ("overlap", "now", "later"), [("", True, True), ("3600", True, False), ("0", False, False)]
)
def test_the_old_token_lasts_as_long_as_the_overlap(do, studio, clock, overlap, now, later):
    new = token_on(do("issue-token", overlap=overlap))
    assert works(studio.token, clock) is now
    clock.advance(3600)
    assert (works(studio.token, clock), works(new, clock)) == (later, True)
    assert new not in str(list(StaffAction.objects.values()))


def test_a_revoked_token_stops_at_once_and_another_sources_cannot_be_chosen(do, studio, make_studio, clock):
    other = make_studio(table="B002")
    do("revoke-token", token=other.source.tokens.get().pk)
    do("revoke-token", token=studio.source.tokens.get().pk)
    assert (works(studio.token, clock), works(other.token, clock)) == (False, True)
    assert last_logged().action == "revoke token"


def test_trust_and_guardrails_change_with_a_record_of_before_and_after(do, studio, admin):
    do("trust", trust="trusted", correction_money="50.00", correction_may_overdraw="False")
    assert correction_guardrails.for_source(studio.source) == (86_400, 50, 3, 20, False)
    entry = last_logged()
    assert (entry.by, entry.reason) == (admin.user, "Asked.")
    assert sorted(entry.changes) == [
        ("correction_may_overdraw", None, False),
        ("correction_money", None, "50.00"),
        ("trust", "manual", "trusted"),
    ]
    do("trust", trust="guarded")
    assert correction_guardrails.for_source(studio.source) == correction_guardrails.DEFAULTS["guarded"]


def test_an_edit_does_not_undo_a_heartbeat_that_came_meanwhile(studio):
    stale = Source.objects.get()
    studio.heartbeat(skew_seconds=1)
    sources.change_source(stale, {"name": "Harbour"}, act=studio.act())
    assert Source.objects.values_list("name", "skew_ms").get() == ("Harbour", 1000)


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "//example.com/{round}", "https://example.com/{dealer}"]
)
def test_a_replay_url_must_be_a_web_address_with_known_fields(do, studio, url):
    assert (
        do("details", name="Harbour", max_skew_ms=2000, replay_url=url).context["form"].errors["replay_url"]
    )
    assert studio.source.replay_url == ""


def test_the_brokers_password_is_kept_but_never_shown_or_logged(do, studio, staff_client):
    do("broker", **BROKER, mqtt_password="hush-hush ")
    refused = do("broker", **BROKER | {"mqtt_url": "http://localhost"}, mqtt_password="hush-hush ")
    do("broker", **BROKER | {"mqtt_round_topic": "rounds/{table}"})
    assert (studio.source.mqtt_password, studio.source.mqtt_round_topic) == ("hush-hush ", "rounds/{table}")

    root = staff_client("superuser")
    pages = [root.get(f"/admin/tables/source/{studio.source.pk}/{view}/") for view in ("change", "broker")]
    assert not any("hush" in page.text for page in [*pages, refused])
    assert "hush" not in str(list(StaffAction.objects.values()))


def test_the_password_does_not_follow_to_another_broker(do, studio):
    do("broker", **BROKER, mqtt_password="hush-hush")
    do("broker", **BROKER | {"mqtt_url": "mqtt://localhost:1884"})
    assert studio.source.mqtt_password == ""


def test_names_that_read_alike_are_one_but_a_stored_pair_stays_editable(admin, do, studio):
    assert "already" in text_of(admin.post("/admin/tables/source/add/", {"name": "studio  1"}))
    Source.objects.bulk_create([Source(name="STUDIO 1"), Source(name="Harbour")])
    assert "already" in text_of(do("details", name="harbour", max_skew_ms=2000))
    do("details", name="Studio 1", max_skew_ms=900)
    do("trust", trust="guarded")
    assert (studio.source.max_skew_ms, studio.source.trust) == (900, "guarded")
