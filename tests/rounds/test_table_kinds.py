import pytest

from rounds.table_kinds import TableKind


@pytest.mark.parametrize(
    ("game", "kind"),
    [
        ("baccarat", TableKind.ONLINE_BETS),
        ("dragontiger", TableKind.ONLINE_BETS),
        ("niuniu", TableKind.ONLINE_BETS),
        ("blackjack", TableKind.CAMERA),
        ("", None),
        ("roulette", None),
    ],
)
def test_a_game_decides_the_kind_of_its_table(game, kind):
    assert TableKind.of(game) is kind
