import json
import re

import pytest
from django.urls import reverse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cutcard.backoffice.kit.model_admin import url_of
from cutcard.simulator.blackjack_table import BlackjackTable
from rounds.models import BlackjackRound, VisionMessage
from settlement.models import Dispute
from tests.support.blackjack import Camera, clean, hand, message, overpaid, seat
from tests.support.mutation import mutations

SCRIPT = "<script>alert(1)</script>"


def simulated(clock, fault=None, seed=1):
    return json.loads(BlackjackTable(seed).play(now=clock(), fault=fault)) | {"id": clean()["id"]}


def drawn(page, kind):
    return len(re.findall(rf'<g class="[^"]*bj-{kind}\b', page.text))


def test_an_overpayment_is_in_finances_queue_and_its_case_draws_the_table(camera, clock, staff_client):
    sent = simulated(clock, "overpay")
    camera.play(sent)
    finance, dispute = staff_client("Finance"), Dispute.objects.get()
    assert dispute.cause in finance.get(reverse("admin:settlement_dispute_changelist")).text
    case = finance.get(url_of(dispute))
    assert drawn(case, "card") == json.dumps(sent).count('"label"')
    assert drawn(case, "payout bj-wrong") == 1


def test_a_doubtful_card_is_marked_until_it_is_fixed(camera, clock, staff_client):
    round_ = camera.play(simulated(clock, "doubtful_card"))
    finance = staff_client("Finance")
    assert (drawn(page := finance.get(url_of(round_)), "doubtful"), drawn(page, "fixed")) == (1, 0)

    [(address, label)] = re.findall(
        r'value="([^"]+)">[^<]*: (\w+.) \(doubtful\)', finance.get(url_of(round_, "fix")).text
    )
    fix = {"address": address, "label": "AS", "rev": 1, "reason": f"It was no {label}."}
    page = finance.post(url_of(round_, "fix"), fix, follow=True)
    assert "The outcome is now rev 2." in page.text
    assert (drawn(page, "doubtful"), drawn(page, "fixed")) == (0, 1)
    assert "now at rev 2. Look at it again" in finance.post(url_of(round_, "fix"), fix).text


@pytest.mark.parametrize(("action", "ruling"), [("confirm", "confirmed"), ("dismiss", "dismissed")])
def test_finance_alone_rules_on_a_finding(camera, staff_client, action, ruling):
    round_ = camera.play(overpaid())
    url = url_of(Dispute.objects.get(), action)
    for role in ("Auditor", "Table admin"):
        for each in (url, url_of(round_, "fix")):
            assert staff_client(role).post(each, {"reason": "Why not."}).status_code == 403
    assert (
        f"The finding was {ruling}."
        in staff_client("Finance").post(url, {"reason": "Seen."}, follow=True).text
    )
    assert (round_.findings.get().ruling, camera.open_disputes) == (ruling, [])


def test_finance_can_dismiss_a_mispay_that_became_an_incident(db, clock, staff_client):
    round_ = Camera(clock, trust="trusted").play(message(seat(hand("KH QD", bet=25))))
    finance, url = staff_client("Finance"), url_of(round_, "rule")
    assert (url in finance.get(url_of(round_)).text, sum(row.mispays for row in round_.payouts.all())) == (
        True,
        1,
    )
    ruling = {"finding": round_.findings.get().pk, "ruling": "dismissed", "reason": "It was paid."}
    page = finance.post(url, ruling, follow=True)
    assert (url in page.text, sum(row.mispays for row in round_.payouts.all())) == (False, 0)


def test_the_timeline_follows_frames_and_marks_a_step_back(camera, staff_client):
    def at(frame):
        return {"frame": frame, "date_time": f"2026-01-01T23:00:{frame:02}+09:00"}

    stamps = {"ROUND_OVER": [at(40)], "PLAYERS_TURN": [at(10), at(25)], "DEALERS_TURN": [at(20)]}
    page = staff_client("Auditor").get(url_of(camera.play(clean(phase_timestamps=stamps))))
    words = " ".join(re.sub("<[^>]*>", " ", page.text).split())
    assert "Players turn 0.0 s Dealers turn 10.0 s Players turn went back 15.0 s Round over 30.0 s" in words
    assert "gives no positions" not in words  # its chips have boxes


def test_what_a_camera_sends_stays_text(camera, staff_client):
    camera.post(SCRIPT.encode() + b"\0\xff")
    player = seat(hand("KH QD", bet=25), side_bets={SCRIPT: 5})
    round_ = camera.play(message(player, diagnostics=[{"type": SCRIPT}], phase_timestamps={SCRIPT: [{}]}))
    lists = [reverse(f"admin:rounds_{model}_changelist") for model in ("blackjackround", "visionmessage")]
    auditor = staff_client("Auditor")
    for url in [*lists, *map(url_of, [round_, *Dispute.objects.all(), *VisionMessage.objects.all()])]:
        page = auditor.get(url)
        assert (page.status_code, SCRIPT in page.text) == (200, False)


def test_the_list_is_filtered_by_status_and_table(camera, staff_client):
    fine, wrong = camera.play(clean()), camera.play(overpaid())
    camera.post(clean(), "BJ2")
    waiting = BlackjackRound.objects.get(status="waiting")

    def listed(**query):
        url = reverse("admin:rounds_blackjackround_changelist")
        return staff_client("Auditor").get(url, query).context["page"].rows

    assert listed(status="x", source_table="²") == [waiting, wrong, fine]
    assert (listed(status="review"), listed(source_table=waiting.source_table_id)) == ([wrong], [waiting])
    assert "checked once" in staff_client("Auditor").get(url_of(waiting)).text


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_every_round_that_was_accepted_has_a_page(camera, clock, staff_client, data):
    if not BlackjackRound.objects.exists():  # the examples share the test's table
        camera.play(clean())
    if camera.post(data.draw(mutations(simulated(clock))))["status"] == "accepted":
        assert staff_client("Auditor").get(url_of(BlackjackRound.objects.latest("pk"))).status_code == 200
