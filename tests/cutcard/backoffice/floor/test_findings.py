from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse

from cutcard.backoffice.floor import incidents
from cutcard.backoffice.kit.model_admin import url_of
from rounds.models import BlackjackFinding
from settlement import search
from settlement.disputes import findings
from settlement.models import Dispute, Operator
from tables.incidents import resolve
from tables.models import Incident
from tests.support.blackjack import Camera, clean, hand, message, overpaid, seat
from tests.support.pages import hidden, said, text_of
from tests.support.studio import BANKER_SIX


def unpaid():
    return message(seat(hand("KH QD", bet=25)))


def test_a_table_admin_opens_a_dispute_and_stays_on_the_round(studio, staff_client):
    studio.open()
    studio.result(BANKER_SIX)
    tom, fay, url = staff_client("Table admin"), staff_client("Finance"), url_of(studio.round, "dispute")
    stale = {"reason": "A misdeal.", "shown": hidden(fay.get(url), "shown")}

    page = tom.post(url, {"reason": "A misdeal."}, follow=True)
    dispute = studio.dispute
    assert page.redirect_chain == [(url_of(studio.round), 302)]
    assert "Reported by table-admin: A misdeal." in text_of(page)
    page = fay.post(url, {"reason": "I heard so too."}, follow=True)
    assert said(page) == [f"Your reason is added to {dispute}, which was already open."]

    fay.post(url_of(dispute, "decide"), {"choice": "void", "basis": hidden(page, "basis"), "reason": "Seen."})
    assert "Closed disputes" in text_of(fay.post(url, stale))
    assert (studio.round.status, Dispute.objects.count()) == ("cancelled", 1)


def test_an_incident_leads_to_each_round_and_says_who_decided(db, clock, staff, staff_client, monkeypatch):
    monkeypatch.setattr(incidents, "FINDINGS_SHOWN", 2)
    camera, tom = Camera(clock, trust="trusted"), staff_client("Table admin")
    ruled, fixed, waiting = (camera.play(unpaid()) for _ in range(3))
    findings.rule(ruled.findings.get(), "dismissed", act=camera.act(staff("fay"), "It was paid."))
    act = camera.act(staff("gus"), "A two.")
    findings.fix_card(fixed, address="seat/1/hand/0/card/1", label="2D", rev=1, act=act)

    url = url_of(Incident.objects.get())
    newest = tom.get(url)
    older = tom.get(url + newest.context["findings"].older)
    for page, round_, words in [
        (newest, waiting, ["Awaiting a ruling"]),
        (newest, fixed, ["Cleared by rev 2", "gus A two."]),
        (older, ruled, ["Dismissed", "fay It was paid."]),
    ]:
        own = tom.get(url_of(round_))
        assert (url_of(round_) in page.text, url in own.text) == (True, True)
        assert all(each in text_of(page) and each in text_of(own) for each in words)
    listed = tom.get(reverse("admin:rounds_blackjackround_changelist"), {"status": "undecided"})
    assert listed.context["page"].rows == [waiting]


@pytest.mark.both_databases
def test_the_migration_finds_the_incident_and_the_ruling_of_a_stored_finding(db, clock, staff):
    camera = Camera(clock, trust="trusted")
    for sent in (unpaid(), overpaid(), unpaid()):
        finding = camera.play(sent).findings.get()
        findings.rule(finding, "confirmed", act=camera.act(staff("fay"), sent["id"]))
        resolve(Incident.objects.latest("pk"), act=camera.act())
        clock.advance(1)
    stored = BlackjackFinding.objects.order_by("pk")
    recorded = list(stored.values())
    stored.update(incident=None, ruled_by=None, ruled_at=None, ruling_reason="")

    migration = import_module("settlement.migrations.0014_past_findings")
    migration.link_incidents(apps, None)
    migration.copy_rulings(apps, None)
    assert list(stored.values()) == recorded


@pytest.mark.both_databases
def test_a_blackjack_round_is_found_by_its_id(camera, staff_client):
    round_ = camera.play(clean(id="0b9f6c1e-6f0a-4c57-9a53-2d1f0c7e8a41"))
    tom = staff_client("Table admin")
    urls = [reverse("admin:finance_search"), reverse("admin:rounds_blackjackround_changelist")]
    for url in urls:
        for typed in (f" {round_.uuid} ", round_.uuid.hex.upper(), "0B9F6C1E"):
            assert tom.get(url, {"q": typed}).url == url_of(round_)
        assert "Nothing matches" in text_of(tom.get(url, {"q": "0b9f6c1f"}))
    twin = camera.play(clean(id="0b9f6c1e-ffff-4c57-9a53-2d1f0c7e8a41"))
    for url in urls:
        page = tom.get(url, {"q": "0b9f6c1e"})
        assert (url_of(round_) in page.text, url_of(twin) in page.text) == (True, True)
    assert not search.find("0b9f6c1e", Operator.objects.create(name="Casino"))


def test_a_table_admins_search_finds_no_player(alice, staff_client):
    page = staff_client("Table admin").get(reverse("admin:finance_search"), {"q": "alice"})
    assert "Nothing matches" in text_of(page)
