import pytest

from settlement.models import Adjustment
from tests.support.pages import hidden, said, text_of
from tests.support.studio import BANKER_SIX, Bettor

pytestmark = pytest.mark.both_databases


@pytest.fixture
def fay(staff_client):
    return staff_client("Finance", "fay")


@pytest.fixture
def played(studio, alice, bob):
    studio.open()
    alice.bet(key="slip-of-alice", banker=1000)
    bob.bet(player=500)
    bob.refusal(key="too-much", banker=900_000)
    studio.result(BANKER_SIX)


def page_of(bettor, view="change"):
    return f"/admin/settlement/player/{bettor.player.pk}/{view}/"


def adjust(client, bettor, amount, sign=1):
    url = page_of(bettor, "adjust")
    form = {"key": hidden(client.get(url), "key"), "sign": sign, "amount": amount, "reason": "A promotion."}
    return lambda: client.post(url, form, follow=True)


def test_search_goes_straight_to_a_single_match(studio, alice, played, fay):
    bet = f"/admin/settlement/bet/{alice.bets[0].pk}/change/"
    for text, url in {
        " alice ": page_of(alice),
        studio.key: f"/admin/rounds/round/{studio.round.pk}/change/",
        f"Round {studio.round.pk}": f"/admin/rounds/round/{studio.round.pk}/change/",
        f"#{alice.bets[0].pk}": bet,
        "slip-of-alice": bet,
    }.items():
        assert fay.get("/admin/find/", {"q": text}).url == url


def test_search_lists_several_matches(studio, played, fay):
    Bettor(studio, "alice", operator="Rival")

    assert "alice Rival 1,000.00 FUN" in text_of(fay.get("/admin/find/", {"q": "alice"}))
    assert "Insufficient funds" in text_of(fay.get("/admin/find/", {"q": "too-much"}))
    assert text_of(fay.get("/admin/find/", {"q": "funds"})).count("+1,000.00 FUN") == 3


def test_search_says_when_nothing_matches(played, fay):
    for text in ["nobody", "\0", "9" * 40, "%", "' OR 1=1 --", "²"]:
        assert "Nothing matches" in text_of(fay.get("/admin/find/", {"q": text})), text


def test_a_players_page_is_their_statement(studio, alice, bob, played, fay):
    statement = text_of(fay.get(page_of(alice)))

    assert f"Payout · bet {alice.bets[0].pk} {studio.key} +19.50 FUN 1,009.50 FUN" in statement
    assert "-10.00 FUN 990.00 FUN" in statement
    assert "Deposit — +1,000.00 FUN 1,000.00 FUN" in statement
    assert "Player 5.00 FUN 0.00 FUN Lost" in text_of(fay.get(page_of(bob), {"tab": "bets"}))
    assert "9,000.00 FUN on Banker" in text_of(fay.get(page_of(bob), {"tab": "refusals"}))


def test_a_long_statement_is_paged_without_a_gap(studio, alice, fay):
    for _ in range(60):
        alice.withdraw(100)
    first = fay.get(page_of(alice)).context["page"]
    second = fay.get(page_of(alice) + first.older).context["page"]

    assert [entry.balance_after for entry in first.rows + second.rows] == list(range(94_000, 100_001, 100))
    assert second.older is None


def test_a_bet_shows_its_ledger_rows(alice, played, fay):
    page = text_of(fay.get(f"/admin/settlement/bet/{alice.bets[0].pk}/change/"))

    assert "Stake Wallet → in play 10.00 FUN 990.00 FUN" in page
    assert "Collection In play → house 10.00 FUN —" in page
    assert "Payout House → wallet 19.50 FUN 1,009.50 FUN" in page


@pytest.mark.parametrize(
    ("book", "of_round", "of_bob"), [("bet", 2, 1), ("entry", 5, 2), ("refusedbet", 1, 1)]
)
def test_a_book_narrows_to_a_round_or_a_player(studio, alice, bob, played, fay, book, of_round, of_bob):
    url, first = f"/admin/settlement/{book}/", studio.round
    studio.open()
    alice.bet(banker=100)

    assert len(fay.get(url, {"round": first.pk}).context["page"].rows) == of_round
    assert len(fay.get(url, {"player": bob.player.pk}).context["page"].rows) == of_bob
    assert {fay.get(url, {"round": bad}).status_code for bad in ("x", "", "9" * 30)} == {404}


def test_an_adjustment_sent_twice_is_posted_once(alice, fay):
    send = adjust(fay, alice, "12.34", sign=-1)
    send()

    assert "-12.34 FUN 987.66 FUN" in text_of(send())
    assert alice.net == -1234


def test_a_bad_amount_is_refused_and_the_reason_kept(alice, fay):
    for amount in ["", "0", "-5", "0.001", "1,5", "NaN", "1e400", "ten"]:
        response = adjust(fay, alice, amount)()
        assert list(response.context["form"].errors) == ["amount"], amount
        assert "A promotion." in text_of(response)
        assert alice.net == 0


def test_a_debit_cannot_overdraw(alice, fay):
    assert said(adjust(fay, alice, "1000.01", sign=-1)()) == [
        "The wallet has 1,000.00 FUN, and a debit cannot overdraw it."
    ]


@pytest.mark.parametrize(("verdict", "net"), [("approve", 100_001), ("reject", 0)])
def test_a_large_adjustment_needs_a_second_person(alice, fay, staff_client, verdict, net):
    def second(client, action):
        url = f"/admin/settlement/adjustment/{Adjustment.objects.get().pk}/{action}/"
        return client.post(url, {"reason": "Checked."}, follow=True)

    adjust(fay, alice, "1000.01")()
    gus = staff_client("Finance", "gus")
    assert "+1,000.01 FUN A promotion. fay" in text_of(gus.get("/admin/settlement/adjustment/"))
    assert said(second(fay, "approve")) == ["Somebody else must approve your adjustment."]
    assert second(staff_client("Auditor"), verdict).status_code == 403
    assert alice.net == 0

    second(gus, verdict)

    assert "already" in said(second(gus, "approve"))[0]
    assert alice.net == net
