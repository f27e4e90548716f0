"""What an operator's people read. That they read nobody else's is in test_operator_isolation.py."""

import re
from datetime import UTC, datetime
from uuid import uuid4

from django.contrib.auth.models import Group, User

from settlement import adjustments, player_protection
from settlement.disputes import cases, choices, decisions
from settlement.models import Note, Operator
from tests.support.pages import rows_of, text_of
from tests.support.studio import BANKER_SIX, PLAYER_NINE, TIE, Bettor

PLAYERS = "/operator/settlement/player/"
#: In every text that is for staff alone.
SECRET = "confidential"


def test_support_follows_a_corrected_round_and_meets_nothing_that_is_for_staff(
    make_studio, clock, staff, portal_client
):
    clock.now = datetime(2031, 3, 1, 20, tzinfo=UTC)
    studio = make_studio()
    studio.set_source(name=f"{SECRET} studio")
    alice, act = Bettor(studio, "alice"), studio.act(staff(f"{SECRET}-clerk"), f"A {SECRET} reason.")
    studio.open()
    alice.bet(banker=1000)
    assert alice.refusal(banker=10**9)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    Note.objects.create(dispute=studio.dispute, text=SECRET, by=act.by, at=act.now)
    accepted = {"revision_id": studio.round.revisions.get(rev=2).pk, "basis": choices.basis(studio.round)}
    decisions.decide(studio.dispute, choice="accept", act=studio.act(act.by, act.reason), **accepted)
    studio.correct(TIE)  # it waits for finance
    cases.contest(alice.player, studio.round, message="Why?", now=clock())
    for amount in (500, 500_000):  # the second waits for a second person
        adjustments.adjust(alice.player, amount=amount, key=uuid4(), act=act)
    player_protection.set_blocked_by_staff(alice.player, True, act=act)
    Operator.objects.update(time_zone="Asia/Manila", status="suspended", credit_limit=5000)
    client = portal_client(alice.player.operator)
    client.user.groups.set(Group.objects.all())
    User.objects.filter(pk=client.user.pk).update(is_superuser=True)

    player, round_ = (
        f"{PLAYERS}{alice.player.pk}/change/",
        f"/operator/rounds/round/{studio.round.pk}/change/",
    )
    waiting, pages = (
        ["/operator/", *(f"{player}?tab={tab}" for tab in ("bets", "refusals", "adjustments"))],
        {},
    )
    while waiting:
        if (url := waiting.pop()) not in pages:
            response = client.get(url)
            pages[url] = text_of(response)
            assert not re.search(f"{SECRET}|/admin/(?!js|css)", response.text), url
            waiting += re.findall(r'href="(/operator/[^"?#]*)', response.text)

    assert len(pages) > 20
    assert "Your account is suspended" in pages["/operator/"]
    assert "Revenue today 10.00 FUN from 10.00 FUN in 1 bet" in pages["/operator/"]
    assert "Deposits less withdrawals 1,000.00 Your credit limit is 5,000.00" in pages["/operator/"]
    assert "2031-03-02 04:00:00 Deposit — +1,000.00 FUN" in pages[player]
    assert not re.search("Adjust wallet|Unblock|second person", pages[player])
    outcomes = client.get(round_).context["outcomes"]
    assert [sorted(each.cards.values()) for each in outcomes] == [
        sorted(cards.split()) for cards in (BANKER_SIX, PLAYER_NINE)
    ]
    assert "Tie" not in pages[round_]
    assert "under review" in pages[round_]
    assert "Why?" in pages[round_]
    assert "Contests Round 1 at B001 open" in pages[player]
    assert client.get("/operator/find/", {"q": studio.key}).url == round_
    assert client.post(f"{PLAYERS}{alice.player.pk}/unblock/", {"reason": "Mine."}).status_code == 404


def test_players_are_filtered_and_exported(studio, clock, portal_client):
    clock.now = datetime(2031, 3, 1, 20, tzinfo=UTC)
    alice = Bettor(studio, "=Alice")
    Bettor(studio, "alicia", funds=0)
    player_protection.set_blocked(Bettor(studio, "bob").player, True)
    Operator.objects.update(time_zone="Asia/Manila")
    client = portal_client(alice.player.operator)

    def found(**query):
        return [str(player) for player in client.get(PLAYERS, query).context["page"].rows]

    assert found(id="ALIC") == ["alicia", "=Alice"]
    assert (found(standing="blocked"), found(standing="debt"), found(id="\0")) == (["bob"], [], [])
    assert rows_of(client.get(PLAYERS, {"id": "alic", "standing": "funded", "format": "csv"}))[1:] == [
        [
            "'=Alice",
            "Casino",
            "1000.00",
            "0.00",
            "FUN",
            "",
            "no",
            "no",
            "",
            "2031-03-02 04:00:00",
            "Asia/Manila",
        ]
    ]
