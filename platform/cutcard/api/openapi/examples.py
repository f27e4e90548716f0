"""An example of each request and response body, by its OpenAPI name. A test validates them all."""

from typing import Any

OPENED, CLOSES = "2026-09-24T03:00:10.000Z", "2026-09-24T03:00:29.000Z"
TOMORROW = "2026-09-25T03:00:10.000Z"

CARDS = {"P1": "2C", "B1": "4H", "P2": "3D", "B2": "2S", "P3": "10S"}
ROUND = {
    "id": 812,
    "key": "B001-260924-03-1",
    "number": 1,
    "shoe": "260924-03",
    "status": "settled",
    "closes_at": CLOSES,
    "last_in_shoe": False,
    "cards": CARDS,
    "result": {
        "cards": CARDS,
        "player": 5,
        "banker": 6,
        "winner": "B",
        "playerPair": False,
        "bankerPair": False,
        "cardCount": 5,
    },
    "rev": 1,
    "disputed": False,
}
TABLE = {
    "code": "B001",
    "name": "Baccarat 1",
    "game": "baccarat",
    "status": "open",
    "dealer": {"id": "d7", "name": "Dealer 7", "photo_url": None},
    "video": [
        {"protocol": "hls", "auth": "none", "url": "https://video.example.com/B001.m3u8", "quality": "hd"}
    ],
    "shoe": "260924-03",
    "round": ROUND,
    "spots": [
        {
            "spot": "banker",
            "label": "Banker",
            "pays": "0.95",
            "pay_table": {"win": "0.95"},
            "min": 100,
            "max": 1_000_000,
            "hold_multiple": 1,
        }
    ],
    "version": 57,
    "server_time": "2026-09-24T03:00:48.120Z",
    "private": False,
    "chips": [100, 500, 1000, 5000, 10_000, 50_000],
}
ROADS: dict[str, object] = {
    "shoe": "260924-03",
    "counts": {"B": 1, "P": 0, "T": 0},
    "bead_plate": [{"col": 0, "row": 0, "round": 1, "winner": "B", "player": 5, "banker": 6}],
    "big_road": [{"col": 0, "row": 0, "winner": "B", "ties": 0}],
    "big_eye_boy": [],
    "small_road": [],
    "cockroach_pig": [],
    "ask": {side: dict.fromkeys(["big_eye_boy", "small_road", "cockroach_pig"]) for side in "BP"},
}
BANKER_ENDINGS = [
    {"when": "Banker wins", "net": "0.95", "returns": "1.95"},
    {"when": "Tie", "net": "0", "returns": "1"},
    {"when": "Player wins", "net": "-1", "returns": "0"},
]
BET = {
    "id": 40_117,
    "round": 812,
    "spot": "banker",
    "stake": 1000,
    "held": 1000,
    "status": "open",
    "returned": None,
    "refund_reason": None,
    "placed_at": OPENED,
}
PLAYER_BET = BET | {
    "status": "won",
    "returned": 1950,
    "external_id": "player-1",
    "currency": "FUN",
    "game": "baccarat",
    "table": "B001",
    "round_key": ROUND["key"],
    "settled_at": "2026-09-24T03:00:47.903Z",
}
SUMMARY = {
    "day": "2026-09-24",
    "time_zone": "Europe/Malta",
    "closed": True,
    "results": [
        {"currency": "FUN", "game": "baccarat", "bets": 3, "staked": 3000, "returned": 1950, "revenue": 1050}
    ],
}
ME = {"external_id": "player-1", "currency": "FUN", "decimals": 2, "balance": 9000, "in_play": 1000}
LIMIT = {"kind": "loss", "period": "day", "amount": 5000}
PROTECTION = {
    "limits": [LIMIT | {"used": 1000, "pending": {"amount": 20_000, "confirm_from": TOMORROW}}],
    "excluded_until": None,
    "blocked": False,
}
STANDING = {"blocked_by_provider": False, "limit_set": "vip"}
MOVEMENT = {
    "id": 90_210,
    "cause": "stake",
    "amount": -1000,
    "balance_after": 9000,
    "table": "B001",
    "round": 812,
    "bet": 40_117,
    "transfer": None,
    "created_at": OPENED,
}
CONTEST = {
    "id": 3,
    "round": 812,
    "message": "The player's third card looked like a 4.",
    "status": "closed",
    "answer": "The footage shows the 10 of spades. The result stands.",
    "opened_at": "2026-09-24T03:02:00.000Z",
    "closed_at": TOMORROW,
}
CORRECTION = {"id": 7, "amount": 1950, "goodwill": 0, "at": "2026-09-24T03:01:40.000Z"}
AT_TABLE = {"table": "B001", "table_name": "Baccarat 1"}
PLAYED_ROUND = AT_TABLE | {
    "round": ROUND | {"rev": 2},
    "game": "baccarat",
    "bets": [BET | {"status": "won", "returned": 1950, "label": "Banker"}],
    "corrections": [CORRECTION],
    "contest": CONTEST | {"decision": "kept", "comment": CONTEST["answer"]},
    "totals": {"staked": 1000, "in_play": 0, "returned": 1950, "goodwill": 0, "net": 950},
}


def page(row: object) -> dict[str, object]:
    return {"results": [row], "next": None}


EXAMPLES: dict[str, Any] = {
    "Slip": {"round": 812, "bets": [{"spot": "banker", "stake": 1000}]},
    "NewContest": {"message": CONTEST["message"]},
    "NewLimits": {"limits": [LIMIT]},
    "WhichLimit": {"kind": "loss", "period": "day"},
    "Exclusion": {"days": 30},
    "NewPlayer": {"external_id": "player-1", "currency": "FUN"},
    "PlayerChange": {"blocked": False, "limits": [LIMIT]},
    "NewTransfer": {"amount": 10_000},
    "NewToken": {"life_seconds": 3600},
    "NewKey": {},
    "NewLaunch": {
        "external_id": "player-1",
        "currency": "FUN",
        "language": "zh-CN",
        "return_url": "https://casino.example/live",
    },
    "OwnRealityCheck": {"minutes": 15},
    "NewVideoToken": {"url": "https://video.example.com/B001/whep"},
    "Table": TABLE,
    "TablePage": page(TABLE),
    "Round": ROUND,
    "RoundPage": page(ROUND),
    "Roads": ROADS,
    "Pays": {
        "spots": [{"spot": "banker", "endings": BANKER_ENDINGS}],
        "special_hands": False,
        "side_bets_close_at": None,
    },
    "Receipt": {"bets": [BET], "balance": 9000},
    "BetPage": page(BET | {"status": "won", "returned": 1950}),
    "PlayedRoundPage": page(PLAYED_ROUND),
    "UnseenCorrectionPage": page(CORRECTION | AT_TABLE | {"round": 812, "round_number": 1}),
    "WhichCorrections": {"ids": [7]},
    "Seen": {"marked": 1},
    "Me": ME,
    "Protection": PROTECTION,
    "Player": ME | PROTECTION | STANDING,
    "ListedPlayerPage": page(
        ME | {"excluded_until": TOMORROW, "blocked": False, **STANDING, "created_at": OPENED}
    ),
    "LimitSetPage": page(
        {
            "name": "vip",
            "currency": "FUN",
            "min": 1000,
            "max": 500_000,
            "chips": [1000, 5000],
            "default": False,
        }
    ),
    "MovementPage": page(MOVEMENT),
    "Movements": page(MOVEMENT | {"external_id": "player-1", "currency": "FUN", "key": None})
    | {"cursor": 90_210},
    "BetChanges": page(PLAYER_BET) | {"cursor": 80_234},
    "Summary": SUMMARY,
    "PlayerContestPage": page(CONTEST | {"external_id": "player-1"}),
    "Contest": CONTEST,
    "ContestPage": page(CONTEST),
    "Transfer": {"id": 66, "balance": 10_000},
    "Token": {"token": "pl_…", "expires_at": TOMORROW},
    "Launch": {
        "token": "pl_…",
        "expires_at": TOMORROW,
        "url": "https://cutcard.example/play/?site=3.Xq…&language=zh-hans#token=pl_…",
    },
    "Session": {
        "started_at": OPENED,
        "server_time": CLOSES,
        "net": -1000,
        "balance": 9000,
        "reality_check": {
            "minutes": 15,
            "operator_minutes": 60,
            "own_minutes": 15,
            "due_at": "2026-09-24T03:15:10.000Z",
        },
        "excluded_until": None,
        "blocked": False,
        "site": "3.Xq…",
        "return_url": "https://casino.example/live",
        "cashier_url": None,
    },
    "VideoToken": {"token": "eyJ…", "expires_at": OPENED, "life_seconds": 60},
    "IssuedKey": {"key": "op_…"},
    "KeyPage": page({"id": 1, "hint": "op_Zk3v9Qa", "created_at": OPENED, "ends_at": None}),
}
