"""What is stored stays English, whoever causes it, and is shown in the reader's language."""
# ruff: noqa: RUF001

import re
from datetime import date
from decimal import Decimal
from typing import get_args

import msgspec
import pytest
from django.db.models import Model
from django.utils import translation

from common import formats, phrases
from cutcard.apps import PHRASE_MODULES
from cutcard.backoffice.staff import log
from rounds import watch
from rounds.models import Event, Notice
from settlement import erasure
from settlement.disputes import cases, choices, decisions, findings, notes
from settlement.models import Dispute, RefusedBet
from tables import staff_actions
from tables.models import Incident, StaffAction
from tests.support.blackjack import overpaid
from tests.support.studio import BANKER_SIX, PLAYER_NINE, result_of
from tools import extraction


def shown(row: Model, field, language="zh-hans"):
    row.refresh_from_db()
    with translation.override(language):
        return getattr(row, f"get_{field}_display")()


def test_every_phrase_is_loaded_at_start_and_every_staff_action_has_a_label():
    defining = [path for path in extraction.source_files(".py") if "= Phrase(" in path.read_text()]
    names = {".".join(path.relative_to(extraction.ROOT).with_suffix("").parts) for path in defining}
    assert {name.removeprefix("platform.") for name in names} == set(PHRASE_MODULES)
    assert set(staff_actions.LABELS) == set(get_args(staff_actions.Action))

    with translation.override("zh-hans"):
        for phrase in phrases.PHRASES.values():
            text = phrase(**dict.fromkeys(re.findall(r"%\((\w+)\)s", phrase.english), "%s"))
            has_words = re.search("[a-z]", text.replace("%s", ""))
            assert formats.translated(text) != text or not has_words, phrase.code


def test_values_follow_the_language_and_a_code_that_is_unknown_shows_its_sentence():
    amounts = phrases.EITHER.join([phrases.number(Decimal("1234.50")), phrases.number(5e-05, "g"), 12345])
    text = phrases.LABELLED(label=phrases.month(date(2031, 3, 1)), text=amounts)
    sentence, phrase = msgspec.json.decode(msgspec.json.encode(phrases.columns("x", text))).values()
    assert sentence == "March 2031: 1,234.50 or 5e-05 or 12345"

    with translation.override("de"):
        assert formats.stored(sentence, phrase) == "März 2031: 1.234,50 or 0,00005 or 12345"
    with translation.override("zh-hans"):
        assert formats.stored(sentence, phrase).startswith("2031年3月")
        assert formats.stored(sentence, None) == sentence
        assert formats.stored(sentence, phrase | {"values": {"label": "its text is missing"}}) == sentence
        phrase["values"]["text"]["code"] = "from.another_release"
        assert formats.stored(sentence, phrase) == sentence


@pytest.mark.both_databases
def test_a_dispute_that_was_open_at_the_upgrade_is_decided_in_chinese(studio, alice, staff):
    studio.open()
    assert alice.refusal(banker=1) == "BELOW_MINIMUM"
    alice.bet(banker=1000)
    ack = studio.result(result_of(BANKER_SIX, winner="P"))
    problem = 'winner is "P" but the cards make it "B"'
    in_chinese = 'winner 为 "P"，但按牌面应为 "B"'
    assert ack["error"] == {"code": "RESULT_INCONSISTENT", "message": problem, "path": "data.result"}
    assert shown(RefusedBet.objects.get(), "detail") == "“庄”的最低注额为 100。"
    assert shown(studio.round.revisions.get(), "problem") == in_chinese
    assert shown(Incident.objects.get(), "message") == f"{studio.key}：{in_chinese}。"
    dispute = studio.dispute
    assert shown(dispute, "cause") == f"第 1 版不可能成立：{in_chinese}。"

    Dispute.objects.update(cause_phrase=None)
    studio.correct(PLAYER_NINE)
    studio.correct(BANKER_SIX)
    old = f"Rev 1 cannot be true: {problem}."
    assert shown(dispute, "cause").splitlines() == [
        old,
        *(f"来源的信任等级为人工，因此第 {rev} 版须经审核。" for rev in (2, 3)),
    ]
    new = [f"Rev {rev} needs review, because the source's trust level is manual." for rev in (2, 3)]
    assert shown(dispute, "cause", "en") == dispute.cause == "\n".join([old, *new])

    act = studio.act(by=staff("fay"), reason="100%(sure)s")
    with translation.override("zh-hans"):
        decisions.decide(dispute, choice="void", basis=choices.basis(studio.round), act=act)
    void = "The round is void, and bets are refunded."
    assert shown(dispute, "resolution") == "本局作废，注单全部退款。100%(sure)s"
    assert dispute.resolution == f"{void} 100%(sure)s"
    assert Notice.objects.latest("pk").message == f"{studio.key}: {void}"
    entry = StaffAction.objects.latest("pk")
    assert (entry.target, entry.reason_phrase) == (f"Dispute {dispute.pk}", None)
    assert (shown(entry, "action"), shown(entry, "target")) == ("裁定争议", f"争议 {dispute.pk}")
    notes.add_note(dispute, "Seen.", act=act)

    def logged_on(typed):
        with translation.override("zh-hans"):
            form = log.Filter({"target__icontains": typed})
            assert form.is_valid()
            return {each.action for each in form.narrow(StaffAction.objects.all())}

    assert logged_on(f"争议{dispute.pk}") == logged_on("dispute") == {"decide dispute", "add note"}
    assert logged_on(f"争议 {dispute.pk} 的备注") == {"add note"}
    assert logged_on(f"争议 {dispute.pk + 1}") == logged_on("调账") == set()

    contest, _ = cases.contest(alice.player, studio.round, message="Why?", now=act.now)
    decisions.decide(contest, choice="keep", basis=choices.basis(studio.round), act=act)
    assert (shown(contest, "cause"), shown(contest, "answer")) == ("Why?", "本局维持作废。")
    alice.withdraw(alice.balance)
    erasure.erase(alice.player, act=act)
    assert shown(contest, "cause") == shown(contest, "answer") == "（已抹除）"


def test_a_rejected_event_and_a_standing_condition_are_shown_in_chinese(studio):
    studio.open()
    ack = studio.card("P1", "1X", face_down=True)
    assert ack["error"]["message"] == "card must be a card such as AS or 10H"
    assert shown(Incident.objects.get(), "message") == (
        f"事件 {studio.seq}（data.card）：card 必须是一张牌，如 AS 或 10H。"
    )
    assert "1X" not in str([*Incident.objects.values(), *Event.objects.values("error")])

    studio.heartbeat()
    studio.clock.advance(60)
    watch.watch(studio.clock())
    silent = Incident.objects.filter(code="SOURCE_SILENT")
    silent.update(message_phrase=None)
    watch.watch(studio.clock())
    assert shown(silent.get(), "message").startswith("已超过")


def test_a_finding_is_published_in_english_and_shown_in_chinese(camera, staff):
    round_ = camera.play(overpaid())
    finding = round_.findings.get()
    published = {"code": "overpaid", "message": finding.message, "seat": 1}
    assert msgspec.json.decode(round_.outcome.body)["findings"] == [published]
    assert finding.message == "Seat 1 was paid 50.00 EUR and was owed 25.00 EUR."
    in_chinese = "1 号座位实得派彩 50.00 EUR，应得 25.00 EUR。"
    assert shown(finding, "message") == shown(finding.dispute, "cause") == in_chinese

    with translation.override("zh-hans"):
        findings.rule(finding, finding.Ruling.DISMISSED, act=camera.act(staff("fay")))
        changes = StaffAction.objects.get(action="rule on finding").changes
    assert changes == [("finding", in_chinese, None), ("ruling", None, "dismissed")]
    assert shown(finding.dispute, "resolution") == "该核查问题不成立。Saw the footage."
