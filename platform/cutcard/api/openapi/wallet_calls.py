"""The OpenAPI document of an operator's seamless wallet, made from the types that Cutcard sends and reads."""

import inspect

import msgspec

from cutcard.api.openapi.document import REF, mark_wide_integers
from cutcard.api.openapi.fields import Json
from rounds.games import GAMES
from settlement.wallets import calls
from settlement.wallets.client import MAX_ANSWER_BYTES

INTRODUCTION = """\
If you hold your players' money, you serve these five calls and Cutcard makes them. Amounts are integers in
minor units. Ignore a field that you do not know.

Check each call's signature with a Standard Webhooks library, and apply each `id` once. A debit is sent once,
and is rolled back if its answer is unknown. Rollbacks, credits and adjusts are sent until they get a 200.

`cutcard checkwallet` tests a wallet against these rules.
"""
HEADERS = {
    "webhook-id": "The body's `id`.",
    "webhook-timestamp": "When this try was signed, in Unix seconds. Reject one that is over 5 minutes old.",
    "webhook-signature": "`v1,` and the base64 HMAC-SHA256 of `{id}.{timestamp}.{body}`. While a secret is "
    "being replaced there are two, with a space between them, and one match is enough.",
}
#: A field means the same in every type that has it, unless it is listed as `Type.field`.
FIELDS = {
    "id": "It names this call for ever. A retry has the same id and the same body.",
    "external_id": "Your id for the player.",
    "currency": "The player's.",
    "session": "What you gave as `session` when you asked for the player's token, or null.",
    "round": "The round's id in Cutcard.",
    "round_key": "The studio's name for the round.",
    "table": "The table's code.",
    "game": f"One of {', '.join(f'`{name}`' for name in GAMES)}. A later release may add others.",
    "spot": "What the bet is on, such as `banker`.",
    "stake": "The amount that the odds apply to.",
    "held": "What the bet took from the balance.",
    "status": "Returning more than `held` is `won`, and less is `lost`.",
    "returned": "All that the bet has returned by now, and not only in this call.",
    "refund_reason": "Null unless the bet is refunded.",
    "debit": "The `id` of the debit.",
    "debits": "The `id` of each of this player's debits on the round that became a slip.",
    "reason": "A result was corrected, a settled round was voided, or finance made an adjustment.",
    "balance": "In minor units.",
    "code": "For a debit, the player is given this code.",
    "Debit.amount": "The sum of the bets' `held`.",
    "Debit.bets": "They have no ids yet.",
    "Rollback.amount": "The debit's. Give it back only if you took it.",
    "Credit.amount": "The stakes that come back are included.",
    "Credit.bets": "All of the player's bets on the round.",
    "Adjust.amount": "Below 0 it takes money back, and may overdraw the account.",
    "Adjust.round": "Absent from finance's adjustment.",
    "Adjust.bets": "Those that changed. Absent from finance's adjustment.",
    "FinishedBet.id": "The bet's id in your `bets` feed.",
}

_WHO: Json = {"external_id": "player-1", "currency": "EUR"}
_WHERE: Json = {"round": 4711, "round_key": "B001-12-7", "table": "B1", "game": "baccarat"}
_STAKE = calls.Stake("banker", 1000, 1000)
_WON = calls.FinishedBet("banker", 1000, 1000, 90210, "won", 1950, None)
_LOST = calls.FinishedBet("banker", 1000, 1000, 90210, "lost", 0, None)
_IDS = [calls.id_from("example", number) for number in range(5)]
#: An example of each call.
CALLS = [
    calls.Balance(_IDS[0], **_WHO, session="s-81f2"),
    calls.Debit(_IDS[1], **_WHO, **_WHERE, amount=1000, session="s-81f2", bets=[_STAKE]),
    calls.Rollback(_IDS[2], **_WHO, debit=_IDS[1], amount=1000),
    calls.Credit(_IDS[3], **_WHO, **_WHERE, amount=1950, debits=[_IDS[1]], bets=[_WON]),
    calls.Adjust(_IDS[4], **_WHO, amount=-1950, reason="correction", round=_WHERE["round"], bets=[_LOST]),
]
ANSWERS = [calls.Done(9000), calls.Refused("INSUFFICIENT_FUNDS")]
UNKNOWN = (
    "Cutcard cannot tell whether the call was applied. The same goes for a redirect, a 200 or a 4xx with "
    f"another body, a body over {MAX_ANSWER_BYTES // 1024} KiB, and no answer in time. Answer a wrong "
    "signature with a 401 that has no `code`."
)


def document() -> Json:
    address = {"default": "https://wallet.example/cutcard", "description": "Your `wallet_url` setting."}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Cutcard's calls to a wallet", "version": "1", "description": INTRODUCTION},
        "servers": [{"url": "{wallet_url}", "variables": {"wallet_url": address}}],
        "paths": {f"/{call.name}": {"post": _operation(type(call))} for call in CALLS},
        "components": {"schemas": _schemas()},
    }


def _operation(call: type[calls.Call]) -> Json:
    summary, _, more = _summary(call).partition(". ")
    return {
        "operationId": call.name,
        "tags": ["wallet"],
        "summary": summary.removesuffix(".").replace("`", ""),  # it is not Markdown
        "description": more or summary,
        "parameters": [
            {
                "name": name,
                "in": "header",
                "required": True,
                "description": text,
                "schema": {"type": "string"},
            }
            for name, text in HEADERS.items()
        ],
        "requestBody": {"required": True, "content": _content(call)},
        "responses": {
            "200": {"description": _summary(calls.Done), "content": _content(calls.Done)},
            "4XX": {"description": _summary(calls.Refused), "content": _content(calls.Refused)},
            "default": {"description": UNKNOWN},
        },
    }


def _summary(shape: type) -> str:
    return inspect.cleandoc(shape.__doc__ or "")


def _content(shape: type) -> Json:
    return {"application/json": {"schema": {"$ref": REF.format(name=shape.__name__)}}}


def _schemas() -> Json:
    examples = [*CALLS, *ANSWERS]
    _, schemas = msgspec.json.schema_components([type(each) for each in examples], ref_template=REF)
    for example in examples:
        schemas[type(example).__name__]["examples"] = [msgspec.to_builtins(example)]
    for name, schema in schemas.items():
        for field, about in schema["properties"].items():
            about["description"] = FIELDS.get(f"{name}.{field}") or FIELDS[field]
    mark_wide_integers(schemas)
    return schemas
