from decimal import Decimal

import msgspec
import pytest

from rounds import table_settings
from rounds.games import GAMES


def revised(game="baccarat", /, **changes):
    changes = {name.replace("__", "."): value for name, value in changes.items()}
    return table_settings.flatten(table_settings.revise(table_settings.defaults(game), changes))


@pytest.mark.parametrize("game", [*GAMES, "blackjack"])
def test_settings_survive_being_named_and_stored(db, game):
    settings = table_settings.defaults(game)
    assert table_settings.revise(settings, table_settings.flatten(settings)) == settings
    table_settings.load.cache_clear()
    assert table_settings.load(table_settings.store(settings).digest) == settings


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("margin_ms", "0", 0),
        ("tie.max", "12.5", Decimal("12.50")),
        ("tie.pays", "9", 9),
        ("lucky_six.pays.three_cards", "18", 18),
        ("tie.enabled", "false", False),
        ("tie.enabled", "off", False),
        ("ask_road", "No", False),
        ("ask_road", "on", True),
        ("side_bets_close_at", "50", 50),
        ("side_bets_close_at", "off", None),
        ("max_exposure", "", None),
    ],
)
def test_a_value_may_be_typed(name, typed, meant):
    assert revised(**{name: typed})[name] == meant


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("margin", "1"),
        ("game", "niuniu"),
        ("margin_ms", "-1"),
        ("margin_ms", "1.5"),
        ("margin_ms", ""),
        ("bet_seconds", "601"),
        ("special_hands", ""),
        ("ask_road", "maybe"),
        ("tie.min", "0"),
        ("tie.min", "1000.01"),
        ("tie.max", "1.005"),
        ("tie.max", "1,000"),
        ("tie.max", "NaN"),
        ("tie.max", "1e999999"),
        ("tie.pays", "8:1"),
        ("max_exposure", "-5"),
    ],
)
def test_a_bad_value_is_refused_by_name(name, typed):
    with pytest.raises(table_settings.BadSetting) as refused:
        revised(**{name: typed})
    assert refused.value.name == name


@pytest.mark.parametrize(("name", "pays"), [("tie.pays", "10"), ("banker.pays", "1")])
def test_a_pay_table_may_not_give_players_the_edge(name, pays):
    with pytest.raises(table_settings.BadSetting, match=f"{name}: this pay table gives players an edge of"):
        revised(**{name: pays})


def test_limits_are_checked_together_so_their_order_does_not_matter():
    assert revised(tie__min="2000", tie__max="5000")["tie.min"] == 2000


def test_blackjack_has_its_own_rules_and_no_others():
    assert revised("blackjack", blackjack_pays="6:5", min_certainty="0.8")["min_certainty"] == 0.8
    for changes in ({"blackjack_pays": "2:1"}, {"margin_ms": "5"}, {"min_certainty": "nan"}):
        with pytest.raises(table_settings.BadSetting):
            revised("blackjack", **changes)


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({"margin_ms": 30_000, "max_bet_seconds": 30}, "margin_ms"),
        ({"max_exposure": "0.50"}, "max_exposure"),
        ({f"{spot}.enabled": False for spot in GAMES["baccarat"].spots}, ".enabled"),
        (
            {"side_bets_close_at": 1} | {f"{spot}.enabled": False for spot in ("player", "banker", "tie")},
            "side_bets_close_at",
        ),
    ],
)
def test_settings_under_which_no_bet_could_be_placed_are_refused(changes, name):
    with pytest.raises(table_settings.BadSetting, match=f"{name}: .* no bet could be placed"):
        table_settings.revise(table_settings.defaults("baccarat"), changes)


def test_stored_settings_that_allow_no_bet_stay_editable():
    stored = msgspec.structs.replace(table_settings.defaults("baccarat"), margin_ms=60_000)
    assert table_settings.revise(stored, {"bet_seconds": 25}).bet_seconds == 25


@pytest.mark.parametrize(
    ("name", "typed", "rule"),
    [
        ("margin_ms", "-1", "must be an integer of 0 to 60000"),
        ("tie.max", "1,000", "must be a number"),
        ("ask_road", "maybe", "must be true or false"),
    ],
)
def test_a_bad_value_is_explained_in_our_own_words(name, typed, rule):
    with pytest.raises(table_settings.BadSetting) as refused:
        revised(**{name: typed})
    assert refused.value.rule == rule
