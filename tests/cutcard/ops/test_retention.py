from datetime import timedelta

import pytest
from django.db import DatabaseError, transaction

from common.errors import Refusal
from cutcard import tasks
from cutcard.backoffice.kit.model_admin import url_of
from cutcard.ops import retention
from rounds import timeline
from rounds.models import BlackjackFinding, Event, Notice, Revision, Round, VisionMessage
from settlement import reprocessing
from settlement.disputes import findings, opening
from settlement.disputes.cases import contest
from settlement.models import Bet, Entry, RefusedBet
from tests.support.back_office import text_of
from tests.support.blackjack import clean, overpaid
from tests.support.studio import BANKER_SIX, PLAYER_NINE
from tests.support.wallet import answer

pytestmark = pytest.mark.both_databases

DAY = 86_400


@pytest.fixture
def prune(settings, clock):
    def after(days, keeping=30):
        settings.EVENT_RETENTION_DAYS = keeping
        clock.advance(days * DAY)
        tasks.prune()
        return list(Event.objects.order_by("position").values_list("type", flat=True))

    return after


def play(studio, player):
    studio.open()
    player.bet(banker=1000)
    studio.send("dealer.change", {"dealer": {"id": "7", "name": "Seven"}})
    studio.result(BANKER_SIX)
    return studio.round


def test_old_events_go_and_newer_ones_and_all_the_money_stay(studio, alice, clock, prune, monkeypatch):
    monkeypatch.setattr(retention, "EVENTS_PER_DELETE", 2)
    play(studio, alice)
    clock.advance(2 * DAY)
    play(studio, alice)
    before = [model.objects.count() for model in (Round, Revision, Bet, Entry)]
    assert prune(29) == ["round.open", "dealer.change", "round.result"]
    assert [model.objects.count() for model in (Round, Revision, Bet, Entry)] == before
    assert prune(2) == []
    play(studio, alice)
    assert alice.net == 3 * 950


def test_nothing_goes_unless_retention_is_set(studio, alice, prune):
    play(studio, alice)
    assert len(prune(1000, keeping=0)) == 4


@pytest.mark.parametrize("why", ["an open dispute", "a closed dispute", "a contest", "no result"])
def test_a_round_in_question_keeps_its_whole_timeline(studio, alice, clock, prune, why):
    play(studio, alice)
    if why == "no result":
        studio.open()
        studio.close()
    else:
        play(studio, alice)
    kept = studio.round
    if why == "a contest":
        contest(alice.player, kept, message="Look again.", now=clock())
    elif why.endswith("dispute"):
        studio.correct(PLAYER_NINE)
        if why == "a closed dispute":
            kept.disputes.update(closed_at=clock())
    play(studio, alice)
    lines = [line.event.pk for line in timeline.of_round(kept)]

    assert len(prune(31)) == len(lines) > 1
    assert [line.event.pk for line in timeline.of_round(kept)] == lines


def test_an_event_that_no_worker_has_applied_is_never_too_old(studio, alice, clock):
    studio.open()
    alice.bet(banker=1000)
    studio.workers_up = False
    studio.result(BANKER_SIX)
    studio.send("dealer.change", {"dealer": {"id": "7", "name": "Seven"}})
    assert sum(retention.prune(before=clock() + timedelta(days=1))) == 1
    studio.work()
    assert alice.net == 950


def test_old_refused_bets_and_notices_go_when_asked_unless_still_needed(
    studio, alice, wallet, clock, settings, staff_client
):
    def refuse(key):
        studio.open()
        assert alice.refusal(key=key, banker=10**9)
        alice.bet(banker=1000)

    refuse("old")
    studio.result(BANKER_SIX)
    refuse("disputed")
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    studio.open()
    wallet.faults["debit"] = answer(500, b"")
    assert wallet.player("sam").refusal(key="to be rolled back", banker=700)
    studio.result(BANKER_SIX)
    refuse("unfinished")
    notice = {"source_table": studio.source.source_tables.get(), "seq": 1, "code": "OLD"}
    Notice.objects.create(**notice, created_at=clock())
    clock.advance(31 * DAY)
    assert alice.refusal(key="new", banker=10**9)
    new = Notice.objects.create(**notice, created_at=clock())

    before = RefusedBet.objects.count(), Notice.objects.count()
    tasks.prune()
    assert (RefusedBet.objects.count(), Notice.objects.count()) == before

    settings.REFUSED_BET_RETENTION_DAYS = settings.NOTICE_RETENTION_DAYS = 30
    tasks.prune()
    kept = RefusedBet.objects.order_by("pk").values_list("key", flat=True)
    assert list(kept) == ["disputed", "to be rolled back", "unfinished", "new"]
    assert list(Notice.objects.all()) == [new]
    assert "this many days: 30" in text_of(staff_client("Finance").get("/admin/settlement/refusedbet/"))


def test_a_cameras_old_messages_lose_their_bodies_and_every_page_says_so(
    camera, clock, settings, staff, staff_client
):
    sent = clean()
    plain, disputed = camera.play(sent), camera.post(overpaid())
    findings.rule(BlackjackFinding.objects.get(), "dismissed", act=camera.act(staff("fiona")))
    waiting = camera.post(clean(), table="unbound")
    camera.post(b"nonsense")
    currencies, staked = plain.currencies, findings.staked(plain)
    clock.advance(31 * DAY)
    new = camera.post(clean())
    whole = VisionMessage.objects.filter(pruned_at=None).order_by("pk")
    tasks.prune()
    assert whole.count() == 5

    settings.CAMERA_MESSAGE_RETENTION_DAYS = 30
    tasks.prune()
    assert [str(each.uuid) for each in whole] == [ack["id"] for ack in (disputed, waiting, new)]
    assert {bytes(each.body) for each in VisionMessage.objects.exclude(pruned_at=None)} == {b""}
    plain = type(plain).objects.get(pk=plain.pk)
    assert (plain.currencies[1], findings.staked(plain)) == (currencies[1], staked)

    act, client = camera.act(staff("fiona")), staff_client("superuser")
    dispute = opening.on_blackjack_round(plain, act=act).dispute
    rejected = VisionMessage.objects.get(kind="rejected")
    for url in (*map(url_of, (plain, plain.message, rejected, dispute)), url_of(plain, "fix")):
        assert "deleted because of its age" in text_of(client.get(url, follow=True))
    assert client.get(url_of(camera.source, "field_mapping"), {"message": rejected.pk}).status_code == 200
    with pytest.raises(Refusal, match="deleted"):
        findings.fix_card(plain, address="dealer.0", label="AS", rev=1, act=act)
    assert reprocessing.start(camera.source, since=None, act=act).total == 3

    assert camera.get(sent).status_code == 200
    assert camera.post(sent)["status"] == "duplicate"
    assert camera.post(overpaid(id=sent["id"]))["error"]["code"] == "ID_CONFLICT"
    camera.post(b"nonsense")
    assert bytes(whole.last().body) == b"nonsense"

    for change in ({"body": b"other", "pruned_at": clock()}, {"body": b""}, {"digest": "0"}):
        with pytest.raises(DatabaseError, match="refuses"), transaction.atomic():
            VisionMessage.objects.filter(pk=whole[0].pk).update(**change)
