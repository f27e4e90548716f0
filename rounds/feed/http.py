"""The feed over HTTP. Plain Django views: the bodies are bytes that DRF's parsers must not touch."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps

import msgspec
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from common import errors, throttling
from common.errors import Refusal
from common.parsing import BadShape, convert
from common.times import iso_time
from rounds import video_tokens
from rounds.feed import framing, inbox, json_schema, outlines, schema, spelling
from rounds.feed.stream_status import streams
from tables import sources
from tables.models import Source

View = Callable[..., HttpResponse]


def authenticate_source(token: str, now: datetime) -> Source:
    """Return the token's source, and count the request against its rate limit.

    All of a source's tokens and endpoints share one limit.
    """
    source = sources.authenticate(token, now)
    throttling.note_valid(token)
    throttling.count_request("source", f"source {source.pk}")
    return source


def weigh_unread(token: str, now: datetime) -> None:
    """Stop a source's betting, for a request or message that is too large to be read at all."""
    source = authenticate_source(token, now)
    inbox.weigh_refused(source, [outlines.Outline()], framing.too_large(), now=now)


def source_view(method: str) -> Callable[[Callable[..., object]], View]:
    """Return a decorator that makes a function an authenticated view for sources.

    The function also gets the source and the time of arrival, and returns what to send as JSON.
    """

    def decorate(handler: Callable[..., object]) -> View:
        @csrf_exempt
        @wraps(handler)
        def view(request: HttpRequest, **path: str) -> HttpResponse:
            if request.method != method:
                response = errors.problem_response(Refusal("METHOD_NOT_ALLOWED", f"Use {method}.", 405))
                response["Allow"] = method
                return response
            now = timezone.now()
            try:
                source = authenticate_source(
                    sources.bearer_token(request.headers.get("Authorization", "")), now
                )
                body = msgspec.json.encode(handler(request, source, now, **path))
            except Refusal as refusal:
                return errors.problem_response(refusal)
            return HttpResponse(body, content_type="application/json")

        return view

    return decorate


@source_view("POST")
def post_events(request: HttpRequest, source: Source, now: datetime) -> object:
    lines = request.content_type == "application/x-ndjson"
    try:
        frames = framing.split(request.body, lines=lines)
    except Refusal as refusal:
        inbox.weigh_refused(source, outlines.of_body(request.body, lines=lines), refusal, now=now)
        raise
    return {"acks": inbox.receive(source, frames, now=now)}


@source_view("POST")
def post_heartbeat(request: HttpRequest, source: Source, now: datetime) -> object:
    return answer_heartbeat(source, framing.frame(request.body, name="The body").value, now)


@source_view("GET")
def get_streams(request: HttpRequest, source: Source, now: datetime) -> object:
    inbox.note_heard(source, now=now)
    return {"streams": streams(source)}


@source_view("GET")
def get_video(request: HttpRequest, source: Source, now: datetime) -> object:
    return {"jwksPath": reverse("video-keys", args=[source.pk])}


@csrf_exempt
@require_safe
def get_video_keys(request: HttpRequest, source_id: int) -> HttpResponse:
    """Serve a source's public keys. It takes no token, because a media server sends none."""
    body = msgspec.json.encode(video_tokens.key_set(source_id))
    return HttpResponse(body, content_type="application/jwk-set+json")


@csrf_exempt
@require_safe
def get_schema(request: HttpRequest) -> HttpResponse:
    body = msgspec.json.format(msgspec.json.encode(json_schema.document()))
    return HttpResponse(body, content_type="application/schema+json")


def answer_heartbeat(source: Source, value: object, now: datetime) -> dict[str, object]:
    value, departures = spelling.tidy(value, schema.Heartbeat)
    try:
        source = inbox.heartbeat(source, convert(value, schema.Heartbeat), now=now)
    except BadShape as bad:
        raise Refusal("INVALID_REQUEST", bad.message, 400) from None
    answer: dict[str, object] = {"ts": iso_time(now), "skewMs": source.skew_ms}
    if departures:
        answer["warning"] = msgspec.to_builtins(spelling.warning(departures))
    return answer
