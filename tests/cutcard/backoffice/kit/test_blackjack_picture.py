import json
from datetime import UTC, datetime

import pytest

from cutcard.backoffice.kit.blackjack_picture import draw
from cutcard.simulator.blackjack_table import BlackjackTable
from rounds.blackjack.decoding import decode
from tests.support.blackjack import card, encode, hand, message, seat

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def picture_of(document):
    return draw(decode(encode(document)), min_certainty=0.5)


def scaled(value, factor, inside=False):
    if isinstance(value, dict):
        return {key: scaled(each, factor, key in ("keypoints", "lt", "rb")) for key, each in value.items()}
    if isinstance(value, list):
        return [scaled(each, factor, inside) for each in value]
    return value * factor if inside else value


@pytest.mark.parametrize("seed", range(20))
def test_everything_lies_inside_the_picture_at_any_scale_of_camera(seed):
    pixels = json.loads(BlackjackTable(seed).play(now=NOW))
    picture, of_fractions = picture_of(pixels), picture_of(scaled(pixels, 1 / 1920))
    for mark in [*picture.cards, *picture.chips, *picture.names]:
        assert all(
            0 < at.real < picture.width and 0 < at.imag < picture.height for at in [mark.at, *mark.outline]
        )
    assert [mark.at for mark in of_fractions.cards] == pytest.approx([mark.at for mark in picture.cards])


def test_a_message_with_no_positions_has_no_picture():
    assert picture_of(message(seat(hand("KH QD")))) is None


def test_cards_that_all_lie_on_one_point_are_drawn():
    point = [card(label, keypoints=[[5, 5]] * 4) for label in ("KH", "QD")]
    assert len(picture_of(message(seat(hand(point)), dealer=point)).cards) == 4


def test_cash_is_drawn_with_its_value():
    bill = {"label": {"currency": "eur", "denomination": 50}, "keypoints": [[0, 0], [9, 0], [9, 4], [0, 4]]}
    assert [mark.text for mark in picture_of(message(cash=[bill])).cash] == ["50 EUR"]
