"""No face-down card leaves by any route: REST, the sockets, the feed's answers, staff pages or the log."""

import json
import logging
import re
from html import unescape

import psycopg
import pytest
from django.db import connection

from cutcard import pipeline
from cutcard.api.urls import urlpatterns
from cutcard.backoffice.kit.templatetags.cards import SUITS
from rounds import lifecycle
from rounds.games.cards import rank, suit
from settlement.models import OperatorKey
from tests.support import bus
from tests.support.api import Api
from tests.support.studio import NIUNIU, cards_of, result_of

pytestmark = pytest.mark.usefixtures("same_frame")

CARDS = cards_of(NIUNIU, "niuniu")
#: Each way to write one of the cards, as a code or as a drawing, and the hand that holds it.
HANDS = {
    spelling: pos.split("-")[0]
    for pos, card in CARDS.items()
    for symbol, name in [SUITS[suit(card)]]
    for spelling in (card, f"{rank(card)} of {name}", f"{rank(card)}{symbol}")
}
ANY_CARD = re.compile(rf"(?<![\w%-])({'|'.join(HANDS)})(?![\w-])")


def hands_in(text):
    """The hands of which the text shows any card."""
    return {HANDS[spelling] for spelling in ANY_CARD.findall(text)}


def rest(alice):
    """Every route of the API, read as the player and as her operator."""
    values = {"code": alice.studio.name, "id": alice.studio.round.pk, "external_id": "alice"}
    routes = [
        re.sub(r"<\w+:(\w+)>", lambda found: str(values[found[1]]), str(url.pattern)) for url in urlpatterns
    ]
    operator = Api(OperatorKey.issue(operator=alice.player.operator, now=alice.studio.clock()))
    routes = set(routes) - {"schema"}  # its examples are cards, and it reads no round
    return "\n".join(caller.get(route).text for caller in (alice.api, operator) for route in routes)


def pushed():
    bus.commit()
    return json.dumps(bus.published)


def back_office(client):
    """Every page that links lead to."""
    waiting, pages = ["/admin/"], {}
    while waiting:
        if (url := waiting.pop()) not in pages:
            pages[url] = unescape(client.get(url, follow=True).getvalue().decode())
            waiting += re.findall(r'href="(/admin/[^"?#]*)', pages[url])
    return pages


def round_in_portal(client, alice):
    """The two pages of the portal that draw cards."""
    pages = (f"rounds/round/{alice.studio.round.pk}", f"settlement/bet/{alice.bets[0].pk}")
    return [hands_in(client.get(f"/operator/{page}/change/").text) for page in pages]


@pytest.fixture
def studio(make_studio, caplog):
    caplog.set_level(logging.DEBUG)
    return make_studio(game="niuniu")


@pytest.fixture
def acks(studio, alice):
    """A round with a bet and a contest, dealt face down among every kind of event that can go wrong."""
    studio.open()
    alice.bet(p1_double=100)
    acks = studio.deal(NIUNIU, face_down=True)
    secret = {"pos": "B-1", "card": CARDS["B-1"], "faceDown": True}
    acks += [
        studio.send("card", secret | {"faceDown": CARDS["B-1"]}),
        studio.send("card", secret | {"pos": CARDS["B-1"]}),
        studio.send("card", secret, v=2),
        studio.send("card.peek", secret),
        studio.send("card", secret, game="baccarat"),
        studio.send("card", secret, round=2, roundKey=studio.key),
        studio.send("round.result", {"rev": 7, "complete": True, "result": result_of(NIUNIU, "niuniu")}),
        studio.send("card", secret, seq=3, prev=2),
    ]
    studio.seq -= 1
    contest = alice.api.post(f"rounds/{studio.round.pk}/disputes", {"message": "Show me."})
    assert contest.status_code == 201
    return [*acks, contest.json()]


def test_only_what_has_been_revealed_is_seen_by_anybody(
    studio, alice, acks, staff_client, portal_client, caplog
):
    assert hands_in(rest(alice)) == hands_in(pushed()) == {"F"}
    studio.reveal("P1")
    pages = back_office(staff_client("superuser"))
    assert {f"/admin/rounds/round/{studio.round.pk}/change/"} < pages.keys()
    assert {url: hands for url, page in pages.items() if (hands := hands_in(page) - {"F", "P1"})} == {}
    assert hands_in(rest(alice)) == hands_in(pushed()) == hands_in("".join(pages.values())) == {"F", "P1"}
    assert round_in_portal(portal_client(alice.player.operator), alice) == [{"F", "P1"}] * 2
    assert hands_in(json.dumps(acks) + studio.http.get("/ingest/v1/streams").text + caplog.text) == set()


@pytest.mark.parametrize("ending", ["held", "overdue", "cancelled"])
def test_a_round_with_no_result_that_stands_shows_its_cards_to_staff_alone(
    studio, alice, acks, staff_client, portal_client, caplog, ending
):
    match ending:
        case "held":
            studio.result(result_of(NIUNIU, "niuniu", winners={"P1": "B", "P2": "B", "P3": "B"}))
        case "overdue":
            studio.wait(700)
        case "cancelled":
            studio.cancel()
    assert hands_in(rest(alice) + pushed() + caplog.text) == {"F"}
    assert round_in_portal(portal_client(alice.player.operator), alice) == [{"F"}, {"F"}]
    page = staff_client("Finance").get(f"/admin/rounds/round/{studio.round.pk}/change/")
    assert hands_in(page.text) == {"F", "B", "P1", "P2", "P3"}


def test_a_card_that_comes_under_the_last_rounds_labels_is_not_shown_with_that_round(studio, staff_client):
    studio.open()
    studio.cancel()
    studio.open()
    studio.card("B-1", CARDS["B-1"], face_down=True, round=1)
    studio.card("P1-1", CARDS["P1-1"], face_down="yes", round=1)
    studio.send("card.peek", {"card": CARDS["P2-1"]}, round=1)
    assert hands_in("".join(back_office(staff_client("superuser")).values())) == set()


def test_a_card_that_crashes_its_handler_is_in_no_log_and_on_no_page(
    studio, clock, monkeypatch, staff_client, caplog
):
    def crash(locked, event):
        raise ValueError(bytes(event.body))

    studio.open()
    studio.workers_up = False
    studio.card("B-1", CARDS["B-1"], face_down=True)
    monkeypatch.setattr(lifecycle, "apply", crash)
    pipeline.drain(studio.source_table.pk, clock)
    assert studio.incidents == ["EVENT_PARKED"]
    assert hands_in(caplog.text + "".join(back_office(staff_client("superuser")).values())) == set()


@pytest.mark.postgres
def test_no_card_is_in_the_text_of_a_statement_which_postgresql_would_log_if_it_failed(studio):
    texts = []

    def note_text(execute, sql, params, many, context):
        cursor = context["cursor"].cursor
        for each in params if many else [params]:
            texts.append(cursor.mogrify(sql, each) if isinstance(cursor, psycopg.ClientCursor) else sql)
        return execute(sql, params, many, context)

    studio.open()
    hidden = [{"pos": pos, "card": card, "faceDown": True} for pos, card in CARDS.items() if pos != "F"]
    with connection.execute_wrapper(note_text):
        studio.send("card", hidden[0])
        studio.post(*(studio.event("card", each) for each in hidden[1:]))
        studio.wait(700)
    assert len(studio.round.dealt) == len(hidden)
    text = "\n".join(texts)
    assert 'INSERT INTO "rounds_event"' in text
    text += "\n".join(bytes.fromhex(digits).decode() for digits in re.findall(r"\\x([0-9a-f]+)", text))
    assert hands_in(text) == set()
