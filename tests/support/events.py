"""One valid event of each type, with every optional field."""

import copy
import json
from functools import cache

from rounds.games import GAMES
from tests.support.studio import BANKER_SIX, NIUNIU, POSITIONS, result_of

DEALS = {"baccarat": BANKER_SIX, "dragontiger": "KH 9S", "niuniu": NIUNIU}
DEALER = {"id": "7", "name": "Ana", "photoUrl": "https://studio.example/ana.png"}
VIDEO = {"protocol": "hls", "url": "https://studio.example/1.m3u8", "quality": "hd", "auth": "none"}
CLOSES_AT = "2026-09-24T03:00:50.000Z"


def every_event(games=GAMES):
    return [example(type, game) for game in games for type in _data(game)]


def example(type, game="niuniu"):
    envelope = {"v": 1, "type": type, "table": "T1", "seq": 8, "prev": 7, "ts": "2026-09-24T03:00:30.000Z"}
    place = {"game": game, "shoe": "S1", "round": 2, "roundKey": "T1-S1-2"}
    return copy.deepcopy(envelope | place | {"data": _data(game)[type]})


@cache
def _data(game):
    result = result_of(DEALS[game], game)
    capabilities = {"cardByCard": True, "countdown": True, "snapshot": True}
    info = {"name": "One", "game": game, "decks": 8, "dealer": DEALER, "video": [VIDEO]}
    state = {"status": "open", "phase": "betting", "shoe": "S1", "round": 2, "roundKey": "T1-S1-2"}
    history = [{"round": 1, "result": result}]
    return {
        "table.info": info | {"capabilities": capabilities},
        "table.status": {"status": "open", "reason": "Morning"},
        "table.snapshot": state | {"closesAt": CLOSES_AT, "history": history, "gap": False},
        "dealer.change": {"dealer": DEALER},
        "shoe.start": {"decks": 8},
        "round.open": {"closesAt": CLOSES_AT, "betSeconds": 20, "lastInShoe": False, "dealer": DEALER},
        "round.close": {},
        "card": {"pos": POSITIONS[game][1], "card": "KS", "faceDown": False},
        **({"reveal": {"hands": ["P1"]}} if GAMES[game].hands else {}),
        "round.result": {"rev": 1, "complete": True, "result": result},
        "round.correct": {"rev": 2, "complete": True, "result": result, "reason": "Misread"},
        "round.cancel": {"reason": "misdeal", "note": "A card fell"},
        "shoe.end": {"rounds": 2},
    }


def log_of(*events):
    chained = (
        each | {"seq": n, "prev": n - 1} if isinstance(each, dict) else each
        for n, each in enumerate(events, 1)
    )
    return "\n".join(each if isinstance(each, str) else json.dumps(each) for each in chained)
