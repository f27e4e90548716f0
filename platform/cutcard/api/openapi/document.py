"""The OpenAPI schema, made from the same msgspec types that parse requests and encode responses."""

import copy
import inspect
import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema

from common.errors import CONTENT_TYPE, Refusal
from common.published_schemas import allow_null, make_patterns_portable, objects
from cutcard.api import authentication, paging, parsing
from cutcard.api.error_codes import ERRORS, ON_EVERY_ROUTE
from cutcard.api.openapi.examples import EXAMPLES
from cutcard.api.openapi.fields import FIELDS, IGNORED, SMALL_INTEGERS, Json
from rounds.games import GAMES

F = TypeVar("F", bound=Callable[..., Any])

REF = "#/components/schemas/{name}"
INTRODUCTION = """\
Money is in integer minor units, and times are UTC with milliseconds. In a request, null for an optional field
means that it is absent. An error is an RFC 9457 problem with a stable `code`. Changes to tables and bets
are pushed over the WebSocket at `/ws/v1/live`.

To try a call, choose **Authorize** and give an operator key (from `cutcard addoperator NAME`) or a player
token (from `POST operator/players/{external_id}/tokens`).

An operator that holds its players' money also serves [the wallet's calls](/api/v1/wallet/docs).
"""
TAGS = [
    {"name": "play", "description": "Tables, rounds and bets, with a player token."},
    {"name": "account", "description": "A player's own balance, history and limits, with a player token."},
    {"name": "operators", "description": "Players, wallets and tokens, with an operator key."},
    {"name": "books", "description": "Bets, daily totals and contests, with an operator key."},
    {"name": "lobby", "description": "An operator's tables, rounds and limit sets, with an operator key."},
]

_components: Json = {}


def query(name: str, description: str, *, least: int = 0, most: int = parsing.MAX_ID) -> OpenApiParameter:
    return OpenApiParameter(
        name, {"type": ["integer", "null"], "minimum": least, "maximum": most}, description=description
    )


LIMIT = query("limit", f"Rows a page: {paging.DEFAULT_LIMIT} unless given.", least=1, most=paging.MAX_LIMIT)
PAGED = (LIMIT, query("cursor", "Follow `next`, which sets this."))
DAY = OpenApiParameter(
    "day", {"type": "string", "format": "date"}, required=True, description="In your time zone."
)
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    {"type": "string", "pattern": f"^{parsing.KEY_PATTERN}$"},
    OpenApiParameter.HEADER,
    required=True,
    description="New for each intent, and the same for each retry of it. A UUID will do.",
)


class Problem(msgspec.Struct):
    """An RFC 9457 error. Use `code` in programs. `detail` is for people, and its wording may change."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    #: With a feed's `CURSOR_LOST`: the `after` to go on from.
    restart_after: int | msgspec.UnsetType = msgspec.UNSET


def describe(
    operation_id: str,
    answers: dict[int, Any],
    *,
    body: Any = None,
    parameters: Sequence[OpenApiParameter] = (),
    errors: Sequence[str | tuple[str, int]] = (),
) -> Callable[[F], F]:
    """Return a decorator that describes a view method in the OpenAPI schema.

    The method's docstring gives the summary and the description. An error has its usual status, unless it is
    given as `(code, status)`.
    """
    body_errors = ["TIMEOUT", "TOO_LARGE", ("INVALID_REQUEST", 413), ("INVALID_REQUEST", 415)] if body else []
    codes = defaultdict(list)
    for error in (*ON_EVERY_ROUTE, *body_errors, *errors):
        code, status = error if isinstance(error, tuple) else (error, ERRORS[str(error)].status)
        codes[status].append(code)
    responses: dict[Any, Any] = {
        status: OpenApiResponse(shape and _schema(shape), "Created." if status == 201 else "Done.")
        for status, shape in answers.items()
    }
    for status, these in sorted(codes.items()):
        schema = {"allOf": [_schema(Problem), {"properties": {"code": {"enum": these}}}]}
        meanings = "\n".join(f"- `{code}`: {ERRORS[code].meaning}" for code in these)
        responses[status, CONTENT_TYPE] = OpenApiResponse(schema, meanings)

    def decorate(method: F) -> F:
        summary, _, description = inspect.cleandoc(method.__doc__ or "").partition("\n\n")
        return extend_schema(
            operation_id=operation_id,
            summary=summary.removesuffix("."),
            description=description or summary,
            tags=[_tag(method.__module__.rpartition(".")[2])],
            request=body and {"application/json": _schema(body)},
            parameters=list(parameters),
            responses=responses,
        )(method)

    return decorate


def _tag(module: str) -> str:
    """Return the tag of a module's routes. It is the module's name, unless several modules share it."""
    return {"tables": "play", "bets": "play", "history": "account"}.get(module, module)


def _schema(shape: Any) -> Json:
    """Return a type's JSON schema, and record the components that it refers to.

    Types get their public names: `BetView` becomes `Bet`, and a page of those becomes `BetPage`.
    """
    text = json.dumps(msgspec.json.schema_components([shape], ref_template=REF))
    text = re.sub(r'View(?=["_\]])', "", text)
    (schema,), components = json.loads(re.sub(r"Page[_\[](\w+?)[_\]]", r"\1Page", text))
    _components.update(components)
    return dict(schema)


def complete(result: Json, **_: object) -> Json:
    """Add the component schemas and the examples to the document. This is a drf-spectacular hook."""
    results = [_schema(game.result_type) for game in GAMES.values()]
    schemas = copy.deepcopy(dict(sorted(_components.items())))
    schemas["Round"]["properties"]["result"] = {"anyOf": [*results, {"type": "null"}]}
    for name, fields in FIELDS.items():
        for field, more in fields.items():
            schemas[name]["properties"][field] |= more
    for name, example in EXAMPLES.items():
        schemas[name]["examples"] = [example]
    result["info"]["description"] = INTRODUCTION
    result["tags"] = TAGS
    result["components"]["schemas"] = schemas
    for route in result["paths"].values():
        for operation in route.values():
            for parameter in operation.get("parameters", ()):
                if parameter["in"] == "query" and not parameter.get("required"):
                    parameter["allowEmptyValue"] = True
            if request := operation.get("requestBody"):
                request["required"] = bool(_component(request, schemas)["required"])
                _describe_leniency(operation, schemas)
            for status, response in operation["responses"].items():
                _add_problem_examples(int(status), response)
    mark_wide_integers(schemas)
    mark_wide_integers(result["paths"])
    make_patterns_portable(result)
    return result


def _component(message: Json, schemas: Json) -> Json:
    """Return the schema of a request's or a response's body."""
    found: Json = schemas[message["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]]
    return found


def _describe_leniency(operation: Json, schemas: Json) -> None:
    """Let a body's optional fields be null, and add `ignored` to the answers if it may have unknown ones."""
    body = _component(operation["requestBody"], schemas)
    for name in body["properties"].keys() - body["required"]:
        allow_null(body["properties"][name])
    # A body that refuses unknown fields may still hold objects that ignore theirs.
    if body.get("additionalProperties", True) or any("$ref" in node for node in objects(body)):
        for status, response in operation["responses"].items():
            if int(status) < 300:
                _component(response, schemas)["properties"]["ignored"] = IGNORED


def mark_wide_integers(part: Json) -> None:
    """Mark the integers that may need 64 bits, such as money and ids. Generated clients default to 32."""
    small = {
        id(node)
        for parent in objects(part)
        for name in SMALL_INTEGERS & parent.keys()
        for node in objects(parent[name])
    }
    for node in objects(part):
        if node.get("type") == "integer" and node.get("maximum", 2**63) >= 2**31 and id(node) not in small:
            node["format"] = "int64"


def _add_problem_examples(status: int, response: Json) -> None:
    if content := response.get("content", {}).get(CONTENT_TYPE):
        content["examples"] = {
            code: {"value": Refusal(code, ERRORS[code].meaning, status).as_problem()}
            for code in re.findall(r"(?m)^- `(\w+)`", response["description"])
        }
    if status in (429, 503):
        response["headers"] = {"Retry-After": {"description": "Seconds.", "schema": {"type": "integer"}}}


class PlayerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = authentication.PlayerAuthentication
    name = "playerToken"

    def get_security_definition(self, auto_schema: AutoSchema) -> Json:
        return {"type": "http", "scheme": "bearer", "description": "From the operator. It starts with `pl_`."}


class OperatorScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = authentication.OperatorAuthentication
    name = "operatorKey"

    def get_security_definition(self, auto_schema: AutoSchema) -> Json:
        return {"type": "http", "scheme": "bearer", "description": "For a server. It starts with `op_`."}
