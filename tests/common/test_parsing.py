from typing import Annotated, Literal
from uuid import UUID

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Meta

from common.parsing import BadShape, convert
from rounds.games import GAMES
from rounds.games.base import Rules
from rounds.games.cards import DECK, Card


class Video(msgspec.Struct):
    auth: Literal["none", "token"]


class Sample(msgspec.Struct, rename="camel"):
    card: Card | None = None
    face_down: bool = False
    decks: Annotated[int, Meta(ge=1, le=16)] | None = None
    name: Annotated[str, Meta(min_length=1, max_length=8)] = "x"
    video: Annotated[list[Video], Meta(max_length=2)] = []
    box: tuple[int, Annotated[float, Meta(ge=0, le=1)]] = (0, 0)
    seats: dict[Literal["1", "2"], Card] = {}
    id: UUID | None = None


@pytest.mark.parametrize(
    ("raw", "path", "message"),
    [
        ([], "", "the value must be an object"),
        ({"card": "AS\n"}, "card", "card must be a card such as AS or 10H"),
        ({"faceDown": 1}, "faceDown", "faceDown must be true or false"),
        ({"decks": True}, "decks", "decks must be an integer of 1 to 16"),
        ({"decks": 8.0}, "decks", "decks must be an integer of 1 to 16"),
        ({"name": ""}, "name", "name must be text of 1 to 8 characters"),
        ({"video": [{"auth": "none"}] * 3}, "video", "video must be an array of at most 2 entries"),
        ({"video": [7]}, "video.0", "each entry of video must be an object"),
        ({"video": [{}]}, "video.0.auth", "auth is required"),
        ({"video": [{"auth": "KS` - at `$.x"}]}, "video.0.auth", "auth must be one of none, token"),
        ({"video": [{"auth": "\ud800"}]}, "", "text must be valid Unicode, with no lone surrogate"),
        ({"box": [1]}, "box", "box must be an array of 2 entries"),
        ({"box": [1, 2]}, "box.1", "each entry of box must be a number of 0 to 1"),
        ({"seats": {"3": "AS"}}, "seats", "each key of seats must be one of 1, 2"),
        ({"seats": {"1": "as"}}, "seats", "each entry of seats must be a card such as AS or 10H"),
        ({"id": "7"}, "id", "id must be a UUID"),
    ],
)
def test_an_error_names_the_field_and_what_it_takes(raw, path, message):
    with pytest.raises(BadShape) as error:
        convert(raw, Sample)
    assert (error.value.path, error.value.message) == (path, message)


def test_every_card_of_the_deck_is_a_card():
    assert [convert({"card": card}, Sample).card for card in DECK] == list(DECK)
    assert len(set(DECK)) == 52


FIELDS = "cards hands winners winner player banker playerPair bankerPair cardCount P1 P2 P3 B B1 D T F B-1"
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 14)
    | st.floats()
    | st.sampled_from(["P", "B", "T", "AS", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner),
)


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
@given(raw=JSON, complete=st.booleans())
def test_any_json_is_refused_or_judged(game, raw, complete):
    try:
        verdict = game.judge(game.read(raw, complete=complete), complete=complete, rules=Rules())
    except BadShape as error:
        answer = error.message
    else:
        answer = verdict.outcome or verdict.problem
    assert answer
