import re
import signal
import time
from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from collections.abc import Callable
from itertools import count, islice
from threading import Event as Flag
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from cutcard.simulator import camera
from cutcard.simulator.feed_client import FeedClient
from cutcard.simulator.script import Script
from cutcard.simulator.steps import Event
from cutcard.simulator.stream import Ack, FeedError
from rounds.games import GAMES
from rounds.games.base import Rules
from rounds.table_kinds import TableKind
from tables.external_urls import origin_of

PROGRESS_SECONDS = 5


def between(kind: type[int] | type[float], low: int, high: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise ArgumentTypeError(f"must be from {low} to {high}")
        return kind(text)

    return number


def table_prefix(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.:-]{0,50}", text):
        raise ArgumentTypeError("must be at most 50 letters, digits and _ . : -")
    return text


def video_stream(url: str) -> dict[str, str]:
    if not origin_of(url):
        raise ArgumentTypeError("must be an http:// or https:// URL")
    return {"protocol": "hls" if ".m3u8" in url else "whep", "auth": "token", "url": url}


class Command(BaseCommand):
    help = "Play a studio that deals honestly shuffled shoes to a server's feed, until Ctrl-C."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--url", required=True, help="the server, such as http://127.0.0.1:8000")
        add("--token", required=True, help="a source's token, from `cutcard addsource`")
        add(
            "--game",
            choices=TableKind.all_games(),
            help="deal this game alone (default: the feed's games in turn)",
        )
        add("--tables", type=between(int, 1, 1000), metavar="N", help="tables in all (default: one a game)")
        add("--seed", type=int, metavar="N", help="deal the same cards and faults every time")
        add(
            "--faults",
            action="store_true",
            help="add misreads, corrections, cancels, duplicates, gaps and mispays",
        )
        add("--rounds", type=between(int, 1, 10**9), metavar="N", help="stop after N rounds at each table")
        add("--bet-seconds", type=between(int, 1, 600), default=15, metavar="N", help="default: 15")
        add(
            "--pace",
            type=between(float, 0, 100),
            default=1.0,
            metavar="X",
            help="scales the dealer's pauses; 0 also skips the countdown and goes as fast as the server acks",
        )
        add("--prefix", type=table_prefix, default="SIM-", help="begins each table's name (default: SIM-)")
        add("--special-hands", action="store_true", help="deal niuniu for tables with special_hands on")
        add(
            "--video",
            type=video_stream,
            action="append",
            metavar="URL",
            help="list this WHEP or HLS stream, which takes tokens, at every table; may be repeated",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        self.acks: Counter[str] = Counter()
        self.rounds = 0
        self.round_keys: dict[str, str] = {}
        self.progress_due = time.monotonic() + PROGRESS_SECONDS

        # A signal ends the run cleanly, so that no round is left with stakes in it.
        stop = Flag()
        before = {
            each: signal.signal(each, lambda *_: stop.set()) for each in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            feed = FeedClient(options["url"], options["token"], on_ack=self.note_event, on_trouble=self.say)
            if TableKind.of(options["game"]) is TableKind.CAMERA:
                camera.send_rounds(feed, self.cameras(options), stop, self.note_round)
            else:
                feed.run(self.scripts(options), stop)
        except FeedError as error:
            raise CommandError(error) from error
        finally:
            for each, handler in before.items():
                signal.signal(each, handler)
        self.say(f"Done: {self.progress()}")

    def scripts(self, options: dict[str, Any]) -> list[Script]:
        games = [GAMES[options["game"]]] if options["game"] else list(GAMES.values())
        tables = ((game, number) for number in count(1) for game in games)
        scripts = [
            Script(
                game,
                table=f"{options['prefix']}{game.name[0].upper()}{number:03}",
                name=f"{game.label} {number}",
                rules=Rules(special_hands=options["special_hands"]),
                video=options["video"] or (),
                **{name: options[name] for name in ("seed", "rounds", "bet_seconds", "pace", "faults")},
            )
            for game, number in islice(tables, options["tables"] or len(games))
        ]
        self.tables = [script.table for script in scripts]
        return scripts

    def cameras(self, options: dict[str, Any]) -> list[camera.Camera]:
        self.tables = [f"{options['prefix']}BJ{number + 1:03}" for number in range(options["tables"] or 1)]
        shared = {name: options[name] for name in ("seed", "rounds", "pace", "faults")}
        return [camera.Camera(table, **shared) for table in self.tables]

    def note_event(self, event: Event, ack: Ack) -> None:
        if event["type"] == "round.open" and self.round_keys.get(ack.table) != event["roundKey"]:
            self.round_keys[ack.table] = event["roundKey"]
            self.rounds += 1
        self.note(ack)

    def note_round(self, ack: camera.Ack) -> None:
        self.rounds += ack.status != "ignored"
        self.note(ack)

    def note(self, ack: Ack | camera.Ack) -> None:
        if not self.acks:
            self.say(f"Dealing at {', '.join(self.tables)}.")
        self.acks[ack.error.code if ack.error else ack.status] += 1
        if time.monotonic() >= self.progress_due:
            self.progress_due = time.monotonic() + PROGRESS_SECONDS
            self.say(self.progress())

    def progress(self) -> str:
        return f"{self.rounds} rounds; acks: " + ", ".join(f"{n} {ack}" for ack, n in self.acks.most_common())

    def say(self, line: str) -> None:
        self.stderr.write(line, style_func=str)
