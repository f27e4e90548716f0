import json
from datetime import timedelta

import pytest
from django.db.models import Sum

from common.errors import Refusal
from rounds import binding
from rounds.blackjack import field_mapping, inbox, mapping_versions
from rounds.models import BlackjackRound, SeatPayout, VisionMessage
from settlement import reprocessing
from settlement.disputes import findings
from tests.support.blackjack import (
    OTHER_NAMES,
    Camera,
    card,
    chips,
    clean,
    encode,
    hand,
    in_other_names,
    message,
    overpaid,
    seat,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def camera(clock):
    return Camera(clock)


def reprocess(camera, mapping=None, *, since=None):
    """Run to the end, and return what was recovered, revised, unchanged and unreadable."""
    if mapping is not None:
        mapping_versions.save(camera.source, field_mapping.parse(mapping), act=camera.act())
    run = reprocessing.start(camera.source, since=since, act=camera.act())
    reprocessing.work(camera.clock)
    camera.work()
    run.refresh_from_db()
    assert (run.done, bool(run.finished_at)) == (run.total, True)
    return run.recovered, run.revised, run.unchanged, run.unreadable


def mispays():
    return tuple(SeatPayout.objects.aggregate(Sum("mispays"), Sum("overpaid")).values())


@pytest.mark.both_databases
def test_rejected_messages_become_rounds_once_and_new_ones_are_read_as_they_come(camera, clock):
    first, arrived_at = overpaid(), clock()
    for sent in (in_other_names(first), in_other_names(first) | {"resent": 1}, {"state": "?"}):
        assert camera.post(sent)["status"] == "rejected"
    clock.advance(60)

    assert reprocess(camera, OTHER_NAMES) == (1, 0, 0, 2)
    camera.bind()
    assert camera.get(first).json()["seats"][0]["payout"]["verdict"] == "overpaid"
    assert BlackjackRound.objects.get().arrived_at == arrived_at
    assert [camera.post(in_other_names(sent))["status"] for sent in (first, clean())] == [
        "duplicate",
        "accepted",
    ]
    assert reprocess(camera) == (0, 0, 2, 2)
    assert (mispays(), camera.open_disputes) == ((1, 2500), ["OVERPAID"])


def test_a_misread_round_gets_a_revision_and_its_mispay_counts_once(camera):
    hidden = seat(hand("KH QD", bet=25), payoutStacks=[chips(75)])
    round_ = camera.play(message(seat(hand("KH QD", bet=25), paid=50), hidden))
    assert (mispays(), camera.incidents) == ((1, 2500), ["BLACKJACK_PAYOUT_UNCHECKED"])
    # The camera's own name comes first, and seat 1 has only ours.
    right = {"fields": {"player.payout_stacks": "payoutStacks"}}

    assert reprocess(camera, right) == (0, 1, 0, 0)
    assert (mispays(), camera.open_disputes) == ((2, 7500), ["OVERPAID", "OVERPAID"])
    assert reprocess(camera, {}) == (0, 1, 0, 0)
    assert (mispays(), camera.open_disputes) == ((1, 2500), ["OVERPAID"])
    assert reprocess(camera, right) == (0, 1, 0, 0)
    assert reprocess(camera) == (0, 0, 1, 0)
    assert (mispays(), round_.outcomes.count()) == ((2, 7500), 4)


def test_a_fixed_card_and_a_dismissal_outlast_a_new_reading(camera):
    misread = seat(hand([card("KH"), card("2D")], bet=25), paid=25)
    round_ = camera.play(message(misread, seat(hand("KH QD", bet=25), paid=50), warnings=["UnexpectedCard"]))
    findings.fix_card(round_, address="seat/1/hand/0/card/1", label="QD", rev=1, act=camera.act())
    findings.rule(round_.findings.get(seat=2), "dismissed", act=camera.act())

    assert reprocess(camera, {"fields": {"round.diagnostics": "warnings"}}) == (0, 1, 0, 0)
    round_.refresh_from_db()
    assert (round_.outcome.rev, round_.outcome.value.seats[0].hands[0].cards) == (3, ["KH", "QD"])
    assert (mispays(), camera.open_disputes) == ((0, 0), ["DIAGNOSTIC"])


def test_a_ruling_outlasts_a_reading_that_only_names_the_currency(camera):
    sent = json.loads(json.dumps(overpaid()).replace('"currency"', '"waehrung"'))
    finding = camera.play(sent).findings.get()
    findings.rule(finding, "dismissed", act=camera.act())
    assert reprocess(camera, {"fields": {"chip.currency": "waehrung"}}) == (0, 1, 0, 0)
    assert "50.00 EUR" in finding.round.findings.get(pk=finding.pk, cleared_in=None).message
    assert (SeatPayout.objects.filter(mispays=1).count(), camera.open_disputes) == (1, [])


def test_a_recovered_round_is_checked_by_the_rules_that_it_was_dealt_under(camera, clock):
    table = camera.play(clean()).table
    for paid, next_odds in [(15, "6:5"), (12, "3:2"), (15, "6:5")]:
        camera.post(in_other_names(message(seat(hand("AH KD", bet=10), paid=paid))))
        clock.advance(60)
        binding.configure(table, {"blackjack_pays": next_odds}, act=camera.act())
    assert reprocess(camera, OTHER_NAMES) == (3, 0, 1, 0)
    assert set(BlackjackRound.objects.values_list("status", flat=True)) == {"clean"}


def test_a_round_that_the_new_mapping_cannot_read_stays_as_it_was(camera):
    round_ = camera.play(overpaid(state="ROUND_CANCELED", other="x"))
    for theirs in ("state", "other"):
        assert reprocess(camera, {"fields": {"round.phase": theirs}}) == (0, 0, 0, 1)
    round_.refresh_from_db()
    assert (round_.outcome.rev, round_.as_read.phase, mispays()) == (1, "ROUND_OVER", (1, 2500))


def test_a_round_that_was_taken_for_noise_is_checked(camera):
    sent = overpaid(phase="END")
    mapping_versions.save(
        camera.source, field_mapping.parse({"words": {"END": "ROUND_CANCELED"}}), act=camera.act()
    )
    assert camera.post(sent)["status"] == "ignored"
    camera.bind()
    assert reprocess(camera, {"words": {"END": "ROUND_OVER"}}) == (1, 0, 0, 0)
    assert camera.open_disputes == ["OVERPAID"]


def test_a_message_that_was_rejected_without_its_tables_name_finds_it_by_its_digest(camera, clock):
    body = b'{"cash": null, ' + encode(overpaid())[1:]
    fields = {"kind": "rejected", "digest": inbox._digest("BJ1", body), "arrived_at": clock()}
    VisionMessage.objects.create(source=camera.source, body=body, **fields)
    assert reprocess(camera) == (0, 0, 0, 1)
    camera.play(clean())
    assert reprocess(camera) == (1, 0, 1, 0)


def test_a_run_keeps_to_its_period_goes_on_in_turns_and_gives_way_to_a_new_mapping(camera, clock):
    camera.post(in_other_names(clean()))
    clock.advance(3600)
    for _ in range(3):
        camera.post(in_other_names(clean()))
    since = clock() - timedelta(minutes=1)
    run = reprocessing.start(camera.source, since=since, act=camera.act())
    with pytest.raises(Refusal, match="already"):
        reprocessing.start(camera.source, since=since, act=camera.act())
    ticks = iter(clock() + reprocessing.TURN * n / 3 for n in range(9))
    reprocessing.work(lambda: next(ticks))
    run.refresh_from_db()
    assert (run.done, run.total, run.finished_at) == (1, 3, None)

    assert reprocess(camera, OTHER_NAMES, since=since) == (3, 0, 0, 0)
    run.refresh_from_db()
    assert (run.done, bool(run.finished_at)) == (1, True)


def test_a_message_that_crashes_does_not_stop_the_run(camera, monkeypatch):
    camera.post(in_other_names(clean()))
    monkeypatch.setattr(inbox, "add_round", None)
    assert reprocess(camera, OTHER_NAMES) == (0, 0, 0, 1)
    assert VisionMessage.objects.get().kind == "rejected"
