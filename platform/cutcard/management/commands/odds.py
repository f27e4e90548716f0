import json
from argparse import ArgumentParser
from collections.abc import Iterator
from math import sqrt
from typing import Any, TypedDict

from django.core.management.base import BaseCommand

from rounds.games import GAMES
from rounds.games.base import Rules


class Row(TypedDict):
    game: str
    spot: str
    special_hands: bool
    decks: int
    pays: dict[str, str]
    hold_multiple: int
    edge: str
    edge_percent: float
    standard_deviation: float


def rows(decks: int | None = None) -> Iterator[Row]:
    """Yield a row for every spot, and a second row where special hands change its odds."""
    for game in GAMES.values():
        usual = game.odds(Rules(decks=decks))
        for special_hands in (False, True):
            rules = Rules(special_hands=special_hands, decks=decks)
            for spot, odds in game.odds(rules).items():
                if not special_hands or odds != usual[spot]:
                    yield Row(
                        game=game.name,
                        spot=spot,
                        special_hands=special_hands,
                        decks=game.decks_in_use(decks),
                        pays={line: f"{float(net):g}" for line, net in game.pay_table(spot, rules).items()},
                        hold_multiple=game.hold_multiple(spot, rules),
                        edge=str(odds.edge),
                        edge_percent=float(round(odds.edge * 100, 4)),
                        standard_deviation=round(sqrt(odds.variance), 4),
                    )


class Command(BaseCommand):
    help = "Print every spot's default pay table and exact house edge, from the code that settles bets."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--json", action="store_true", help="print JSON, with each edge as a fraction too"
        )
        parser.add_argument(
            "--decks",
            type=int,
            choices=range(1, 17),
            metavar="N",
            help="the decks in a shoe, from 1 to 16; 8 unless given. Niuniu always has one.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["json"]:
            self.stdout.write(json.dumps(list(rows(options["decks"])), indent=2))
            return
        heading = None
        for row in rows(options["decks"]):
            title = GAMES[row["game"]].label + (", special hands" if row["special_hands"] else "")
            if title != heading:
                gap = "\n" if heading else ""
                self.stdout.write(f"{gap}{title:<24}{'Edge %':>8}{'Std dev':>9}  Pays")
                heading = title
            pays = ", ".join(f"{line} {net}" for line, net in row["pays"].items())
            if row["hold_multiple"] > 1:
                pays += f", times the hand's multiplier (up to {row['hold_multiple']})"
            self.stdout.write(
                f"  {row['spot']:<22}{row['edge_percent']:8.4f}{row['standard_deviation']:9.4f}  {pays}"
            )
