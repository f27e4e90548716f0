from decimal import Decimal

import pytest

from cutcard.backoffice.finance.disputes import decisions
from settlement.disputes import cases
from settlement.models import Decision, Dispute
from tables.models import StaffAction
from tests.support.pages import hidden, rows_of, said, text_of
from tests.support.studio import BANKER_SIX, NIUNIU, PLAYER_NINE, TIE, Bettor, cards_of
from tests.support.tabs import Tab

QUEUE = "/admin/settlement/dispute/"


class Clerk:
    """Somebody in finance, with one case open in front of them."""

    def __init__(self, client, dispute, **query):
        self.client, self.url, self.query = client, f"{QUEUE}{dispute.pk}/", query
        self.page = client.get(f"{self.url}change/", query)

    @property
    def reads(self):
        return text_of(self.page)

    def send(self, action, **fields):
        self.page = self.client.post(f"{self.url}{action}/", fields, query_params=self.query, follow=True)
        return said(self.page)

    def decide(self, choice, reason="The footage.", **fields):
        return self.send("decide", choice=choice, basis=hidden(self.page, "basis"), reason=reason, **fields)

    def second(self, action):
        return self.send(action, decision=hidden(self.page, "decision"), reason="I looked too.")


@pytest.fixture
def fay(staff_client):
    return staff_client("Finance", "fay")


@pytest.fixture
def gus(staff_client):
    return staff_client("Finance", "gus")


@pytest.fixture
def corrected(studio, alice, bob):
    """Alice was paid 19.50 on the banker and took it all out. Then the studio said that Bob's player won."""
    studio.send("dealer.change", {"dealer": {"id": "d7", "name": "Mei"}})
    studio.open()
    alice.bet(banker=1000)
    bob.bet(player=500)
    studio.result(BANKER_SIX)
    alice.withdraw(alice.balance)
    studio.correct(PLAYER_NINE)
    return studio.dispute


@pytest.fixture
def accept(studio, corrected):
    return f"accept-{studio.round.revisions.get(rev=2).pk}"


@pytest.fixture
def large(settings, corrected):
    settings.APPROVAL_THRESHOLD = Decimal("10.00")
    return corrected


def test_the_queue_is_by_money_or_by_age(studio, alice, fay):
    for stake in (200, 900, 500):
        studio.open()
        alice.bet(banker=stake)
        studio.result(BANKER_SIX)
        studio.correct(PLAYER_NINE)

    def stakes(**query):
        return [dispute.at_stake for dispute in fay.get(QUEUE, query).context["rows"]]

    assert stakes() == [1755, 975, 390]
    assert stakes(order="age") == [390, 1755, 975]
    assert stakes(show="\0", order="x", page="9" * 30) == stakes()
    assert "At stake 31.20 base units" in text_of(fay.get(QUEUE))


def test_a_case_has_an_owner_and_notes(corrected, fay, gus, staff_client):
    case = Clerk(fay, corrected)
    case.send("assign", owner=gus.user.pk)
    case.send("note", text="<b>Asked</b> the studio.")

    assert "<b>Asked</b> the studio." in case.reads
    assert "Note: <b>Asked</b> the studio." in text_of(gus.get(QUEUE, {"show": "mine"}))
    assert "No disputes here" in text_of(fay.get(QUEUE, {"show": "mine"}))
    assert "No disputes here" in text_of(fay.get(QUEUE, {"show": "unowned"}))
    case.send("note", text=" ")
    assert "A note needs some text." in case.reads
    case.send("note", text="Long. " * 400)
    assert "at most 2000 characters" in case.reads
    assert "Long. Long." in case.reads
    assert case.send("assign", owner=staff_client("Auditor").user.pk) == [
        "Only somebody who can decide disputes can own one."
    ]


def test_the_case_shows_all_that_is_needed_to_decide(studio, corrected, fay):
    studio.set_source(replay_url="https://video.example/{table}/{round}")
    case = Clerk(fay, corrected)

    assert "Rev 2 needs review, because the source's trust level is manual." in case.reads
    assert "Dealer Mei (d7)" in case.reads
    assert "round.correct" in case.reads
    assert 'href="https://video.example/B001/1"' in case.page.text
    assert 'aria-label="4 of clubs, differs"' in case.page.text
    assert "Keep the result Banker wins, 6 to 5 No money moves" in case.reads
    assert "Accept rev 2 Player wins, 9 to 5 -9.50 FUN net to 2 players 1 wallet below zero" in case.reads
    assert "Money moved 29.50 FUN Paid to players 10.00 FUN Taken back 19.50 FUN Goodwill 0.00" in case.reads
    assert "alice Casino -19.50 FUN — debt -19.50 FUN bob Casino +10.00 FUN — 1,005.00 FUN" in case.reads
    assert "alice Casino 0.00 FUN 19.50 FUN 0.00 FUN" in case.reads  # without clawback
    assert "Void the round Every bet is refunded -4.50 FUN net to 2 players" in case.reads


def test_a_tripped_guardrail_is_named_with_its_figures(studio, alice, fay):
    studio.set_source(trust="guarded", correction_money=5)
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)

    assert "Money: it would move 19.50 base units, and the limit is 5.00." in Clerk(fay, studio.dispute).reads


def test_a_large_round_shows_its_debts_first_and_the_rest_as_csv(corrected, accept, fay, monkeypatch):
    monkeypatch.setattr(decisions, "PLAYERS_SHOWN", 1)
    case = Clerk(fay, corrected)

    assert "1 of 2 players" in case.reads
    assert "bob" not in case.reads
    assert rows_of(fay.get(f"{case.url}movements/", {"choice": accept}))[1:] == [
        ["alice", "Casino", "FUN", "-19.50", "-19.50", "0.00", "19.50"],
        ["bob", "Casino", "FUN", "10.00", "1005.00", "10.00", "0.00"],
    ]


@pytest.mark.parametrize(
    ("choice", "fields", "balances"),
    [
        ("keep", {}, (0, 99_500)),
        ("accept", {}, (-1950, 100_500)),
        ("accept", {"no_clawback": "on"}, (0, 100_500)),
        ("void", {}, (-950, 100_000)),
        ("void", {"no_clawback": "on"}, (0, 100_000)),
    ],
)
def test_each_choice_is_carried_out(corrected, accept, alice, bob, fay, choice, fields, balances):
    case = Clerk(fay, corrected)

    assert case.decide(accept if choice == "accept" else choice, **fields) == [f"{corrected} is decided."]
    assert (alice.balance, bob.balance) == balances
    assert "The footage." in text_of(fay.get(QUEUE, {"show": "closed"}))
    assert "No disputes here" in text_of(fay.get(QUEUE))


def test_a_result_is_entered_by_hand_after_its_preview(studio, corrected, bob, fay):
    case = Clerk(fay, corrected, by_hand=1, **cards_of(TIE))
    assert "Use the cards entered by hand Tie, 8 to 8 -4.50 FUN" in case.reads
    assert bob.net == -500

    case.decide("enter")

    assert (bob.net, studio.round.outcome["winner"]) == (0, "T")


def test_a_card_that_is_changed_after_the_preview_is_previewed_again(studio, corrected, bob, fay):
    pickers = dict.fromkeys(studio.round.rulebook.positions, "")
    case = Tab(fay, f"{QUEUE}{corrected.pk}/change/")
    case = case.press("Preview these cards", pickers | cards_of(TIE), reason="The footage.")
    assert "Use the cards entered by hand Tie, 8 to 8" in case.reads

    case = case.press("Decide", cards_of(PLAYER_NINE))

    assert case.says == [
        "You changed a card after the preview, so nothing was decided. Check the new preview."
    ]
    assert "Use the cards entered by hand Player wins, 9 to 5" in case.reads
    assert bob.net == -500
    case.press("Decide")
    assert (bob.net, Decision.objects.get().reason) == (500, "The footage.")


def test_an_auditor_previews_a_result_by_hand(studio, corrected, staff_client):
    case = Tab(staff_client("Auditor"), f"{QUEUE}{corrected.pk}/change/")

    assert "Tie, 8 to 8" in case.press("Preview these cards", cards_of(TIE)).reads


@pytest.mark.parametrize(
    ("cards", "error"), [("2C 4H 3D 2S", "not a whole, legal deal"), ("2C 4H 3D ZZ", "Choose each card")]
)
def test_cards_that_are_no_deal_decide_nothing(studio, corrected, fay, cards, error):
    case = Clerk(fay, corrected, by_hand=1, **cards_of(cards))
    assert error in case.reads

    case.decide("enter")

    assert studio.dispute == corrected


def test_a_choice_that_is_not_offered_is_refused(corrected, fay):
    case = Clerk(fay, corrected)

    for choice in ["", "accept", "accept-99999999999999999999", "accept-x", "steal", "\0"]:
        assert len(case.decide(choice, reason="A long explanation.")) == 1, choice
        assert "A long explanation." in case.reads
        assert not Decision.objects.exists(), choice


def test_a_stale_preview_is_refused_and_shown_afresh(studio, corrected, accept, bob, fay):
    case = Clerk(fay, corrected)
    studio.correct(TIE)

    assert case.decide(accept, "My words.") == ["The round has changed since that preview. Look at it again."]
    assert "Accept rev 3" in case.reads
    assert "My words." in case.reads
    assert " checked>" not in case.page.text
    assert bob.net == -500
    assert case.decide(accept) == [f"{corrected} is decided."]


def test_a_second_decision_is_refused(corrected, accept, bob, fay, gus):
    first, second = Clerk(fay, corrected), Clerk(gus, corrected)
    first.decide(accept)

    assert second.decide("void") == [
        "This dispute is closed. The result is now: Player wins, 9 to 5. The footage."
    ]
    assert bob.net == 500


def test_a_large_decision_waits_for_a_second_person(large, accept, alice, bob, fay, gus):
    case = Clerk(fay, large)
    assert "a second person must approve any choice" in case.reads
    case.decide(accept, no_clawback="on")
    assert case.second("approve") == ["Somebody else must approve your decision."]
    assert bob.net == -500
    assert str(large) in text_of(gus.get(QUEUE, {"show": "approval"}))

    review, again = Clerk(gus, large), Clerk(gus, large)
    assert "fay asks for approval" in review.reads
    assert "Taken back 0.00 FUN Goodwill 19.50 FUN" in review.reads
    review.second("approve")

    assert again.second("approve")[0].startswith("This dispute is closed.")
    assert (alice.balance, bob.net) == (0, 500)
    assert StaffAction.objects.get(action="approve decision").reason == "I looked too."


def test_a_rejected_decision_reopens_the_choices(large, fay, gus):
    Clerk(fay, large).decide("void")
    review = Clerk(gus, large)

    assert review.second("reject") == ["The decision is set aside, and the dispute stays open."]
    assert "What each choice would move" in review.reads


def test_a_pending_decision_is_overtaken_by_a_new_revision(studio, large, fay, gus):
    Clerk(fay, large).decide("void")
    review = Clerk(gus, large)
    studio.correct(TIE)

    assert review.second("approve") == ["The round has changed since that preview. Look at it again."]
    assert "can no longer be approved" in review.reads


def test_a_round_whose_result_never_came_is_settled_from_its_cards(studio, alice, fay):
    studio.open()
    alice.bet(banker=1000)
    studio.deal(BANKER_SIX)
    studio.wait(601)
    assert Clerk(fay, studio.dispute).page.context["hand"].initial == cards_of(BANKER_SIX)

    Clerk(fay, studio.dispute, by_hand=1, **cards_of(BANKER_SIX)).decide("enter")

    assert alice.net == 950


def test_a_contest_is_answered(studio, bob, fay):
    studio.open()
    bob.bet(player=500)
    studio.result(BANKER_SIX)
    contest, _ = cases.contest(bob.player, studio.round, message="I saw a nine.", now=studio.clock())
    case = Clerk(fay, contest)
    assert "What bob says I saw a nine." in case.reads
    assert "Player 5.00 FUN 0.00 FUN Lost" in case.reads

    case.decide("keep", answer="The footage shows a five.")

    assert Dispute.objects.get().answer == "The footage shows a five."


def test_a_contest_shows_no_card_that_is_still_face_down(make_studio, fay):
    studio = make_studio(game="niuniu")
    carol = Bettor(studio, "carol")
    studio.open()
    carol.bet(p1_equal=100)
    studio.deal(NIUNIU, face_down=True)
    contest, _ = cases.contest(carol.player, studio.round, message="Show me.", now=studio.clock())
    case = Clerk(fay, contest)

    assert "A contest is answered once the round itself has an outcome." in case.reads
    assert "K of spades" not in case.page.text
    assert "KS" not in case.reads


def test_an_auditor_reads_a_case_and_cannot_act_on_it(corrected, staff_client):
    case = Clerk(staff_client("Auditor"), corrected)

    assert "1 wallet below zero" in case.reads
    assert 'name="basis"' not in case.page.text
    for action in ("assign", "note", "decide", "approve", "reject"):
        assert case.client.post(f"{case.url}{action}/").status_code == 403
