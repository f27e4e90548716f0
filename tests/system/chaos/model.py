"""What each bet should have returned, from the events that were acked. It shares no code with Cutcard."""

from dataclasses import dataclass
from datetime import datetime, timedelta

MARGIN_MS = 200
SPOTS = {
    "baccarat": ["player", "banker", "tie"],
    "dragontiger": ["dragon", "tiger", "tie"],
    "niuniu": ["p1_equal", "b1_equal"],
}
#: By game and winner, what comes back in hundredths of the stake. Any other spot loses.
RETURNS = {
    ("baccarat", "P"): {"player": 200},
    ("baccarat", "B"): {"banker": 195},
    ("baccarat", "T"): {"player": 100, "banker": 100, "tie": 900},
    ("dragontiger", "D"): {"dragon": 200},
    ("dragontiger", "T"): {"tiger": 200},
    ("dragontiger", "TIE"): {"dragon": 50, "tiger": 50, "tie": 1200},
    ("niuniu", "P"): {"p1_equal": 195},
    ("niuniu", "B"): {"b1_equal": 195},
}


@dataclass
class Round:
    cutoff: datetime | None = None
    #: The last result, correction or cancel.
    ending: dict | None = None

    def returned(self, bet):
        """None while the bet should be open, as it is where the round's end was lost."""
        if self.ending is None:
            return None
        if self.ending["type"] == "round.cancel" or datetime.fromisoformat(bet["placed_at"]) >= self.cutoff:
            return bet["stake"]
        result = self.ending["data"]["result"]
        winner = result.get("winner") or result["winners"]["P1"]
        return bet["stake"] * RETURNS[self.ending["game"], winner].get(bet["spot"], 0) // 100


def rounds(acked, clocks):
    """By round key. `clocks` has each event's arrival and the skew then, which no client can know."""
    found = {}
    for link, event in sorted(acked.items()):
        if "roundKey" not in event or link not in clocks:
            continue
        round_ = found.setdefault(event["roundKey"], Round())
        if event["type"] != "round.open" and round_.ending is None:
            arrived_at, skew_ms = clocks[link]
            stopped = min(arrived_at, datetime.fromisoformat(event["ts"]) + timedelta(milliseconds=skew_ms))
            cutoff = stopped - timedelta(milliseconds=MARGIN_MS, microseconds=stopped.microsecond % 1000)
            round_.cutoff = min(cutoff, round_.cutoff or cutoff)
        if event["type"] in ("round.result", "round.correct", "round.cancel"):
            round_.ending = event
    return found
