import json

from django.core.management import call_command

from rounds.games import GAMES


def test_odds_prints_each_spot_with_its_edge(capsys):
    call_command("odds")
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["banker", "1.0579", "0.9274", "win", "0.95"] in lines
    assert ["Niuniu,", "special", "hands", "Edge", "%", "Std", "dev", "Pays"] in lines


def test_json_has_every_spot_with_its_exact_edge(capsys):
    call_command("odds", "--json")
    rows = {
        (row["game"], row["spot"], row["special_hands"]): row for row in json.loads(capsys.readouterr().out)
    }
    assert rows.keys() >= {(name, spot, False) for name, game in GAMES.items() for spot in game.spots}
    assert rows["dragontiger", "dragon_big", False]["edge"] == "1/13"
    assert rows["niuniu", "p1_double", True]["edge_percent"] == 4.0369
