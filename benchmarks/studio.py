"""The events of a baccarat table that deals the same round over and over: the banker wins with 6."""

from datetime import UTC, datetime
from typing import Any

from common.times import iso_time
from cutcard.simulator.steps import Event

CARDS = {"P1": "2C", "B1": "4H", "P2": "3D", "B2": "2S", "P3": "10S"}
RESULT = {"cards": CARDS, "player": 5, "banker": 6, "winner": "B", "playerPair": False, "bankerPair": False}
#: What that result returns on the spots that the benchmarks bet on, in hundredths of the stake.
RETURNS = {"banker": 195, "player": 0, "tie": 0, "big": 154, "player_pair": 0, "lucky_six": 1300}
EVENTS_PER_ROUND = len(CARDS) + 3


class Dealer:
    def __init__(self, table: str) -> None:
        self.table, self.seq, self.number = table, 0, 0

    @property
    def key(self) -> str:
        return f"{self.table}-{self.number}"

    def event(self, type_: str, **data: Any) -> Event:
        self.seq += 1
        event = {"v": 1, "type": type_, "table": self.table, "game": "baccarat", "data": data}
        event |= {"seq": self.seq, "prev": self.seq - 1, "ts": iso_time(datetime.now(UTC))}
        return event | ({"shoe": "S1", "round": self.number, "roundKey": self.key} if self.number else {})

    def info(self) -> Event:
        capabilities = {"cardByCard": True, "countdown": True, "snapshot": True}
        return self.event("table.info", name=self.table, game="baccarat", capabilities=capabilities)

    def open(self) -> Event:
        self.number += 1
        return self.event("round.open", betSeconds=600)

    def close(self) -> Event:
        return self.event("round.close")

    def card(self, pos: str) -> Event:
        return self.event("card", pos=pos, card=CARDS[pos])

    def result(self) -> Event:
        return self.event("round.result", rev=1, complete=True, result=RESULT)

    def round(self) -> list[Event]:
        return [self.open(), self.close(), *map(self.card, CARDS), self.result()]
