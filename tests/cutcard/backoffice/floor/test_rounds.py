import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.back_office import text_of
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE, Bettor, result_of


@pytest.fixture
def admin(staff_client):
    return staff_client("Table admin")


def page_of(client, round_, query=""):
    return client.get(f"/admin/rounds/round/{round_.pk}/change/{query}")


def test_a_corrected_round_shows_its_cards_revisions_clocks_cutoff_and_money(studio, alice, admin):
    studio.set_source(trust="guarded", replay_url="https://video.example/{table}/{shoe}/{round}?k={roundKey}")
    studio.heartbeat(skew_seconds=1)
    studio.open()
    alice.bet(banker=1000)
    sent = studio.clock.stamp(2)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)

    page = page_of(admin, studio.round)
    said = text_of(page)
    assert re.search("Rev 1 .*Banker wins, 6 to 5.* Rev 2 Correction in effect .*Player wins, 9 to 5", said)
    assert 'aria-label="4 of clubs, differs"' in page.text
    assert f"{sent[11:23]} {sent[11:23]} 1000 ms" in said
    assert '"type": "round.correct"' in said
    assert "Set by the first stopping event, less the margin of 1000 ms" in said
    assert re.search("alice Banker .* lost 10.00 FUN 0.00 FUN", said)
    assert re.search("Correction Wallet → house .* 19.50 FUN", said)
    assert 'href="https://video.example/B001/S1/1?k=B001-S1-1"' in page.text


def test_bets_and_ledger_rows_are_paged_apart(studio, alice, admin):
    studio.open()
    for _ in range(15):
        alice.bet(banker=100, player=100)
    first = page_of(admin, studio.round).context
    second = page_of(admin, studio.round, first["bets"].older).context
    assert [*first["bets"].rows, *second["bets"].rows] == alice.bets[::-1]
    assert second["entries"].rows == first["entries"].rows


def test_more_revisions_and_bets_take_no_more_queries(studio, alice, bob, admin, django_assert_num_queries):
    for bettors in ([alice], [alice, bob]):
        studio.open()
        for bettor in bettors:
            bettor.bet(banker=100, tie=100)
        studio.result(BANKER_SIX)
        studio.correct(PLAYER_NINE)
    studio.correct(BANKER_SIX)
    small, large = studio.source_table.rounds.order_by("pk")
    with CaptureQueriesContext(connection) as queries:
        page_of(admin, small)
    with django_assert_num_queries(len(queries)):
        page_of(admin, large)


def test_an_event_with_anything_that_json_allows_can_be_read(studio, admin):
    studio.open()
    studio.send("weather.report", {"odd": ["\x00", "\ud800", 10**30]}, roundKey=["a list"])
    studio.send("round.close", {"odd": "\ud800"}, roundKey="\x00")
    for _ in range(2):
        studio.cancel()
        studio.open()
    said = text_of(page_of(admin, studio.source_table.rounds.earliest("pk")))
    assert f"{10**30}" in said
    assert "INVALID_EVENT: roundKey" in said


def test_the_list_finds_rounds_by_table_status_and_key(studio, make_studio, admin):
    other = make_studio(table="B002")
    other.open()
    studio.open()
    studio.cancel()

    def found(**query):
        return admin.get("/admin/rounds/round/", query).context["page"].rows

    assert found() == [studio.round, other.round]
    assert found(table=other.table.pk) == found(status="betting") == found(key=other.key) == [other.round]


class TestAFaceDownCard:
    """The king of spades is the banker's first card."""

    FACE = re.compile(r"&quot;KS&quot;|K of spades")

    @pytest.fixture
    def bull(self, make_studio):
        bull = make_studio(game="niuniu", table="N001")
        bull.open()
        bull.result(NIUNIU.replace("KS", "JH"))
        bull.open()
        Bettor(bull, "carol").bet(p1_equal=100)
        return bull

    @pytest.fixture
    def shows(self, bull, staff_client):
        client = staff_client("superuser")

        def shows():
            stream = bull.source_table
            urls = [f"rounds/round/{round_.pk}/change/" for round_ in stream.rounds.all()]
            urls += ["", "rounds/round/", "tables/incident/", f"tables/table/{bull.table.pk}/change/"]
            urls += [f"tables/sourcetable/{stream.pk}/change/"]
            urls += [f"settlement/dispute/{dispute.pk}/change/" for dispute in stream.disputes.all()]
            return any(self.FACE.search(client.get(f"/admin/{url}").text) for url in urls)

        return shows

    @pytest.mark.parametrize("end", ["result", "cancel", "timeout"])
    def test_shows_only_when_the_round_has_ended_or_is_held(self, bull, shows, end):
        bull.deal(NIUNIU, face_down=True)
        bull.reveal("P1")
        assert not shows()
        {"result": lambda: bull.result(NIUNIU), "cancel": bull.cancel, "timeout": lambda: bull.wait(700)}[
            end
        ]()
        assert shows()

    def test_shows_once_it_is_revealed(self, bull, shows):
        bull.deal(NIUNIU, face_down=True)
        bull.reveal("B")
        assert shows()

    CARD = {"pos": "B-1", "card": "KS", "faceDown": True}

    @pytest.mark.parametrize(
        ("type_", "data", "envelope"),
        [
            ("card", CARD | {"faceDown": "yes"}, {}),
            ("card", CARD, {"roundKey": None}),
            ("card", CARD, {"roundKey": "N001-S1-1"}),
            ("card", CARD, {"v": 2}),
            ("card.peek", CARD, {}),
            ("round.close", {"next": "KS"}, {}),
            ("table.status", {"status": "open", "debug": "KS"}, {}),
        ],
    )
    def test_stays_hidden_in_a_rejected_mislabelled_or_unknown_event(
        self, bull, shows, type_, data, envelope
    ):
        bull.send(type_, data, **envelope)
        assert not shows()
        for _ in range(2):
            bull.cancel()
            bull.open()
        assert shows()

    def test_stays_hidden_in_a_result_that_no_worker_has_applied(self, bull, shows):
        bull.workers_up = False
        bull.result(result_of(NIUNIU, "niuniu"))
        assert not shows()

    def test_stays_hidden_while_its_round_waits_behind_later_ones(self, bull, shows):
        bull.send("card", self.CARD, roundKey=None)
        bull.open()
        bull.cancel()
        assert not shows()
