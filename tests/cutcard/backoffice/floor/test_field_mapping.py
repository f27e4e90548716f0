from cutcard.backoffice.kit.model_admin import url_of
from rounds.blackjack import field_mapping
from rounds.models import BlackjackRound, MappingVersion, VisionMessage
from settlement import reprocessing
from tests.support.blackjack import OTHER_NAMES, hand, in_other_names, message, overpaid, seat
from tests.support.tabs import Tab

TYPED = OTHER_NAMES["fields"] | {
    name: "\r\n".join(map(" = ".join, OTHER_NAMES[name].items())) for name in ("cards", "side_bets", "words")
}


def test_a_camera_with_other_names_is_connected_from_the_pages(camera, clock, staff_client):
    sent = message(seat(hand("QH QD", bet=25), side_bets={"perfect_pairs": 5}, paid=100), lifetime="long")
    camera.post(in_other_names(sent))
    client = staff_client("Table admin")
    form = Tab(client, url_of(camera.source, "field_mapping"))
    assert "players is required" in form.reads
    assert "seats looks like money The message" in form.reads

    halfway = form.press("Save", OTHER_NAMES["fields"] | {"words": "FINISHED = ROUND_OVER"})
    assert "“Herz-Dame” is no card" in halfway.reads
    previewed = form.press("Save", TYPED)
    assert "Seat 1 was paid 100.00 EUR and was owed 85.00 EUR." in previewed.reads
    assert 'meta.firmware The message "3.1" 1' in previewed.reads
    assert not MappingVersion.objects.exists()

    running = form.press("Save", TYPED, reason="A new camera.").press("Reprocess", reason="Catch up.")
    assert "Messages read: 0 of 1" in running.reads
    reprocessing.work(clock)
    camera.bind()
    assert "Messages read: 1 of 1 No longer rejected 1" in Tab(client, running.url).reads
    assert "has been read since" in Tab(client, url_of(VisionMessage.objects.get(kind="rejected"))).reads
    assert "lifetime was left out" in Tab(client, url_of(BlackjackRound.objects.get())).reads
    saved = client.get(url_of(camera.source, "mapping_file")).json()
    assert field_mapping.parse(saved) == field_mapping.parse(OTHER_NAMES)


def test_a_mistake_is_named_and_a_stale_tab_keeps_both_peoples_work(camera, staff_client):
    camera.post(in_other_names(overpaid()))
    client = staff_client("Table admin")
    first, second = (Tab(client, url_of(camera.source, "field_mapping")) for _ in range(2))
    for typed, cause in [
        ("Dame Q", "“Dame Q” needs"),
        ("Dame = Lady", "Lady is no card"),
        ("D=Q\nD=K", "two"),
    ]:
        assert cause in first.press("Save", cards=typed, reason="Why.").reads
    first.press("Save", cards="Dame = Q", reason="Why.")
    second.press("Save", {"round.phase": "state"}, reason="Why.").press("Save")
    assert client.get(url_of(camera.source, "mapping_file")).json() == {
        "fields": {"round.phase": "state"},
        "cards": {"Dame": "Q"},
    }
