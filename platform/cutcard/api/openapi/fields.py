"""Descriptions, formats and allowed values of fields, which are added to the OpenAPI schema."""

from collections.abc import Iterable
from typing import Any, get_args

from rounds.feed.schema import TableStatus
from rounds.games import GAMES
from rounds.models import Status
from settlement.models import Bet

Json = dict[str, Any]


def means(description: str) -> Json:
    return {"description": description}


def one_of(values: Iterable[str | None], description: str) -> Json:
    return {"enum": list(values), **means(description)}


def time(description: str) -> Json:
    return {"format": "date-time", **means(description)}


IGNORED = {
    "type": "array",
    "items": {"type": "string"},
    **means("The request's fields that had no effect, such as `bets.0.note`. Absent if there were none."),
}
#: The integer fields and headers with no maximum that still fit in 32 bits.
SMALL_INTEGERS = {
    *("status", "decimals", "hold_multiple", "number", "rev", "Retry-After"),
    *("round_number", "side_bets_close_at"),
    *("minutes", "operator_minutes", "own_minutes"),
    *("col", "row", "ties", "counts", "Bead", "RoundRecord"),
}
BALANCE = {
    "decimals": means("With 2, an amount of 1050 is 10.50."),
    "balance": means("What can be bet or withdrawn. Below 0 it is a debt, left by a correction."),
    "in_play": means("What open bets hold. It has already left `balance`."),
}
PROTECTION = {
    "excluded_until": time("Null unless an exclusion is in force."),
    "blocked": means("By the operator or by the provider."),
}
PLAYER = {
    **BALANCE,
    **PROTECTION,
    "blocked_by_provider": means("`blocked` stays true until the provider lifts this."),
    "limit_set": means("Null while they have your default one."),
}
MOVEMENT = {
    "table": means("The code of the round's table."),
    "round": means("Null for a transfer or an adjustment."),
    "transfer": means("The `id` of the deposit or withdrawal."),
    "created_at": time("When it was posted."),
}
BET = {
    "held": means("What left the wallet."),
    "status": one_of(Bet.Status.values, "Returning more than `held` is `won`, and less is `lost`."),
    "returned": means("All that came back, the stake included. Null while the bet is open."),
    "refund_reason": one_of([*Bet.RefundReason.values, None], "Null unless the bet is refunded."),
    "placed_at": time("When it was accepted."),
}
CONTEST = {
    "message": means("What the player wrote."),
    "answer": means("What the player is told. Null until the contest is closed."),
}
CORRECTION = {
    "amount": means("How much more the bets return now. Negative if they return less."),
    "goodwill": means(
        "What the house gave to make up a loss. Negative where a gain replaces earlier goodwill."
    ),
    "at": time("When it was posted."),
}
TABLE_OF_ROUND = {
    "table": means("The code of the round's table."),
    "table_name": means("The name that players see. For a table that is gone, it may be the code."),
}
EXTERNAL_ID = means("Your id for the player. Once they are erased, it is `erased/` and a number.")

FIELDS: dict[str, dict[str, Json]] = {
    "Table": {
        "game": one_of(GAMES, "It decides the spots, the cards' positions and the shape of a result."),
        "status": one_of(get_args(TableStatus), "Only an open table takes bets."),
        "round": means("The latest round."),
        "spots": means("Those that take bets, with limits in the player's currency."),
        "chips": means("The stakes to offer as chips, smallest first."),
        "private": means("Only some operators have it."),
        "version": means("Counts the table's messages on the socket."),
        "server_time": time("The clock that `closes_at` is on."),
    },
    "Spot": {
        "spot": means("Its name in a slip."),
        "pays": means("The first line of `pay_table`."),
        "pay_table": means("Net odds for each way of winning, as exact decimals."),
        "min": means("The least that a player's stakes on this spot may add up to in one round."),
        "max": means("The most that they may add up to."),
        "hold_multiple": means("A bet holds its stake times this, because it can lose that much."),
    },
    "Pays": {
        "spots": means("Those that the table has on. The Table says which take this player's bets now."),
        "special_hands": means("Niuniu's three special hands count."),
        "side_bets_close_at": means(
            "The round of a shoe from which side bets are closed. Null if they never are."
        ),
    },
    "Ending": {
        "when": means("In English. Where it names no side, it is about the side that the spot backs."),
        "net": means("The gain for each unit staked, as an exact decimal. A loss is negative."),
        "returns": means("All that comes back for each unit staked: `net` and the spot's `hold_multiple`."),
    },
    "Round": {
        "key": means("The studio's name for the round."),
        "number": means("Its place in the shoe."),
        "status": one_of(Status.values, "`settled` and `cancelled` mean that the money has moved."),
        "closes_at": time("No bet is taken from this moment. A card or a close can bring it forward."),
        "cards": means("By position, such as `P1`. A face-down card is null."),
        "result": means("Null unless the round is settled. It has the feed's shape."),
        "rev": means("The studio's revision of the result. A correction raises it."),
        "disputed": means("Staff are reviewing the round, so its result may change."),
    },
    "Bet": BET,
    "PlayerBet": BET
    | {
        "external_id": EXTERNAL_ID,
        "game": one_of(GAMES, "The round's."),
        "table": means("The code of the round's table."),
        "round_key": means("The studio's name for the round."),
        "settled_at": time("When this change was booked. Null while the bet is open."),
    },
    "Summary": {
        "time_zone": means("Yours. The day runs from midnight to midnight there."),
        "closed": means("The day is over, and these totals will never change."),
        "results": means("In order of currency and game. One with nothing booked is left out."),
    },
    "ControlTotal": {
        "bets": means("Those settled, less those voided afterwards. A refunded bet counts as never placed."),
        "staked": means("Their stakes."),
        "returned": means("`staked` less `revenue`."),
        "revenue": means("What the bets held, less what they returned and less goodwill."),
    },
    "PlayedRound": TABLE_OF_ROUND
    | {
        "game": one_of(GAMES, "The round's."),
        "bets": means("All of the player's, oldest first."),
        "corrections": means("Oldest first."),
    },
    "LabelledBet": BET | {"label": means("The spot's name, in English.")},
    "Totals": {
        "staked": means("All the stakes, refunded ones too."),
        "in_play": means("What open bets hold."),
        "returned": means("All that finished bets return now, corrections included."),
        "goodwill": means("What the house has given on top of that."),
        "net": means("`returned` and `goodwill`, less what finished bets held."),
    },
    "Correction": CORRECTION,
    "UnseenCorrection": CORRECTION | TABLE_OF_ROUND | {"round_number": means("Its place in the shoe.")},
    "Seen": {"marked": means("How many had not been marked before.")},
    "DecidedContest": CONTEST
    | {
        "decision": means("What was done with the round's outcome. Null until the contest is closed."),
        "comment": means("`answer`, if staff wrote it. Null where it only states the decision, in English."),
    },
    "Contest": CONTEST,
    "PlayerContest": CONTEST | {"external_id": EXTERNAL_ID},
    "Limit": {
        "period": means("The last 24 hours, 7 days or 30 days."),
        "used": means("Staked, or lost net, in the period. An open bet counts as losing all that it holds."),
    },
    "PendingLimit": {"confirm_from": time("When it can be confirmed.")},
    "Me": BALANCE,
    "Protection": PROTECTION,
    "Player": PLAYER,
    "ListedPlayer": PLAYER | {"created_at": time("When they were added.")},
    "LimitSet": {
        "min": means("It raises a spot's `min`, unless the spot's `max` is below it."),
        "max": means("It lowers a spot's `max`."),
        "chips": means("Empty where the table's round numbers are offered."),
        "default": means("Players in this currency have it unless you give them another."),
    },
    "Movement": MOVEMENT,
    "PlayerMovement": MOVEMENT
    | {
        "external_id": EXTERNAL_ID,
        "key": means("The Idempotency-Key of your deposit or withdrawal. Null on other rows."),
    },
    "Token": {"expires_at": time("Calls and sockets stop working then.")},
    "NewLaunch": {
        "table": means("The code of the table to open. Without it, the page opens at the lobby."),
        "language": means("A BCP 47 tag. An unknown one gives English, and none gives the browser's."),
        "return_url": means("Where the Back button leads: an http or https URL."),
        "cashier_url": means("What the Cashier button opens in a new tab: an http or https URL."),
        "session": means("Your own text, which comes back in your wallet's `balance` and `debit` calls."),
        "reality_check_minutes": means("It replaces your setting for this player, until their next launch."),
    },
    "Launch": {
        "url": means("It holds the token, so give it to this player alone."),
        "expires_at": time("The page closes then."),
    },
    "Session": PROTECTION
    | {
        "started_at": time("When this stretch of play began."),
        "server_time": time("The clock that `started_at` and `due_at` are on."),
        "net": means("What its finished bets won, less what they lost, with corrections and goodwill."),
        "balance": means("As Cutcard last knew it. Unlike `GET me`, this asks no operator's wallet."),
        "site": means("The `site` in the launch URLs of this player's operator."),
        "return_url": means("That of this token's launch."),
        "cashier_url": means("That of this token's launch."),
    },
    "RealityCheck": {
        "minutes": means("The shorter of the other two. Null if there are no checks."),
        "due_at": time("From then on, a bet gets `REALITY_CHECK_DUE` until the check is acknowledged."),
    },
    "VideoToken": {
        "token": means("A JWT for the stream's server."),
        "expires_at": time("An HLS stream stops then. A WHEP connection that is already made goes on."),
    },
    "Key": {"hint": means("The key's first characters."), "ends_at": time("Set by a rotation.")},
}
