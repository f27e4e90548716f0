"""Signs and sends one call, and sorts what comes back. Nothing that a wallet does makes this raise."""

import asyncio
import logging
import ssl
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import ClassVar, Self

import httpx
import msgspec
from django.conf import settings
from standardwebhooks import Webhook

from common import counters
from common.encryption import reveal, why_unreadable
from common.phrases import number
from settlement import phrases
from settlement.models import Operator, Outcome
from settlement.wallets import calls
from settlement.wallets.breaker import Breaker
from settlement.wallets.lookups import LookupGuard

logger = logging.getLogger(__name__)

MAX_ANSWER_BYTES = 16 * 1024
#: This much of an answer is kept for finance.
MAX_TEXT = 500
#: How long a call waits for one of the operator's connections, if they are all in use.
QUEUE_S = 1
#: Longer than a round, so that the next round's bets find their connections open.
KEEP_ALIVE_S = 55


@dataclass(frozen=True)
class Endpoint:
    #: What `of` reads of an operator.
    FIELDS: ClassVar = (
        "wallet_url",
        "wallet_timeout_ms",
        "wallet_secret",
        "old_wallet_secret",
        "old_wallet_secret_until",
    )

    url: str
    #: Each one signs the call.
    secrets: tuple[str, ...] = field(repr=False)
    timeout_s: float

    @classmethod
    def of(cls, operator: Operator, now: datetime) -> Self:
        until = operator.old_wallet_secret_until
        old = (operator.old_wallet_secret,) if until and now < until else ()
        return cls(operator.wallet_url, (operator.wallet_secret, *old), operator.wallet_timeout_ms / 1000)

    def can_sign(self) -> bool:
        """Tell whether its secrets can be decrypted, and log the reason if not."""
        if unreadable := why_unreadable(*self.secrets):
            unreadable.log(logger, "A seamless wallet cannot be called.")
        return not unreadable


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    #: The start of the body, or why there was none. It is the wallet's own text, so never log it.
    text: str
    status: int | None = None
    balance: int | None = None
    code: calls.RefusalCode | None = None
    #: It was sent, and the time ran out before a whole answer came.
    timed_out: bool = False
    #: The time ran out, and the caller had allowed less than the wallet's usual timeout.
    was_hurried: bool = False


Signer = Callable[[Endpoint, calls.Call], httpx.Request]


class Client:
    """One process's connections to one operator's wallet. Use it on a single event loop."""

    def __init__(self, sign: Signer | None = None) -> None:
        self.sign = sign or signed
        self.slots = asyncio.Semaphore(settings.WALLET_CONNECTIONS)
        # Each has one connection. A shared pool would look at every connection for each of the others.
        self.idle: list[httpx.AsyncBaseTransport] = []
        self.lookup_guard = LookupGuard()

    async def send(self, endpoint: Endpoint, call: calls.Call, *, within_s: float | None = None) -> Answer:
        """Make one try, for the endpoint's timeout or, if that is sooner, for `within_s`."""
        limit_s = endpoint.timeout_s if within_s is None else min(endpoint.timeout_s, within_s)
        deadline = asyncio.get_running_loop().time() + limit_s
        if limit_s <= 0:
            return Answer(Outcome.NOT_SENT, phrases.NO_TIME_LEFT(), was_hurried=True)
        try:
            async with asyncio.timeout(min(QUEUE_S, limit_s)):
                await self.slots.acquire()
        except TimeoutError:
            return Answer(Outcome.NOT_SENT, phrases.CONNECTIONS_BUSY())
        try:
            async with asyncio.timeout_at(deadline):
                return await self._exchange(self.sign(endpoint, call))
        except TimeoutError:
            text = phrases.TIMED_OUT(seconds=number(limit_s, ".3g"))
            return Answer(Outcome.UNKNOWN, text, timed_out=True, was_hurried=limit_s < endpoint.timeout_s)
        except Exception as error:  # TLS, DNS and the HTTP parser each have errors of their own
            return Answer(Outcome.UNKNOWN, _printable(f"{type(error).__name__}: {error}".rstrip(": ")))
        finally:
            self.slots.release()

    async def close(self) -> None:
        while self.idle:
            await self.idle.pop().aclose()

    async def _exchange(self, request: httpx.Request) -> Answer:
        transport = self.idle.pop() if self.idle else new_transport()
        request.extensions["trace"] = self.lookup_guard
        body = b""
        try:
            async with aclosing(await transport.handle_async_request(request)) as response:
                async for chunk in response.aiter_raw():  # raw, so that nothing small can unpack to much
                    body += chunk
                    if len(body) > MAX_ANSWER_BYTES:
                        raise OverflowError(f"the answer is over {MAX_ANSWER_BYTES:,} bytes")
        except BaseException:
            await transport.aclose()
            raise
        self.idle.append(transport)
        return read(response.status_code, body)


class OperatorClient(Client):
    """A client that also counts its calls for the metrics, and notices when they keep failing."""

    def __init__(self, operator_id: int, *, opens_after: int) -> None:
        super().__init__()
        self.operator_id = operator_id
        self.breaker = Breaker(opens_after)

    def admit(self, endpoint: Endpoint, call: calls.Call) -> bool:
        """Tell whether to make a call: not if it cannot be signed, or the wallet keeps failing."""
        now_s = time.monotonic()
        admitted = endpoint.can_sign() and self.breaker.admit(now_s, endpoint.timeout_s, call.external_id)
        if not admitted:
            counters.record_wallet_call(self.operator_id, call.name, Outcome.NOT_SENT, seconds=None)
        return admitted

    async def send(self, endpoint: Endpoint, call: calls.Call, *, within_s: float | None = None) -> Answer:
        started_s = time.monotonic()
        answer = await super().send(endpoint, call, within_s=within_s)
        now_s = time.monotonic()
        was_sent = answer.outcome != Outcome.NOT_SENT
        seconds = now_s - started_s if was_sent else None
        counters.record_wallet_call(self.operator_id, call.name, answer.outcome, seconds=seconds)
        if answer.outcome in (Outcome.DONE, Outcome.REFUSED):
            self.breaker.succeed()
        elif was_sent and not answer.was_hurried:
            self.breaker.fail(now_s, player=call.external_id if answer.status else None)
        return answer


@cache
def for_players(operator_id: int, name: str) -> OperatorClient:
    """Return a web process's client for `debit` or for `balance`. Trouble with one spares the other."""
    return OperatorClient(operator_id, opens_after=5)


def signed(endpoint: Endpoint, call: calls.Call, now: datetime | None = None) -> httpx.Request:
    body, now = msgspec.json.encode(call), now or datetime.now(UTC)
    signatures = (Webhook(reveal(secret)).sign(call.id, now, body.decode()) for secret in endpoint.secrets)
    headers = {
        "accept-encoding": "identity",
        "content-type": "application/json",
        "user-agent": "Cutcard",
        "webhook-id": call.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    return httpx.Request("POST", _url(endpoint.url, call.name), content=body, headers=headers)


def read(status: int, body: bytes) -> Answer:
    text = _printable(body.decode(errors="replace"))
    with suppress(ValueError, RecursionError):
        if status == 200:
            return Answer(Outcome.DONE, text, status, msgspec.json.decode(body, type=calls.Done).balance)
        if 400 <= status < 500:
            code = msgspec.json.decode(body, type=calls.Refused).code
            return Answer(Outcome.REFUSED, text, status, code=code)
    return Answer(Outcome.UNKNOWN, text, status)


def new_transport() -> httpx.AsyncBaseTransport:
    """Return a bare transport, which follows no redirect, keeps no cookie and uses no proxy."""
    limits = httpx.Limits(max_connections=1, keepalive_expiry=KEEP_ALIVE_S)
    return httpx.AsyncHTTPTransport(verify=_certificates(), limits=limits)


@lru_cache(maxsize=1024)
def _url(wallet_url: str, name: str) -> httpx.URL:
    return httpx.URL(f"{wallet_url}/{name}")


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _printable(text: str) -> str:
    """Return the start of a wallet's text, with nothing that a database refuses or a terminal obeys."""
    start = " ".join(text[:MAX_TEXT].split())
    return (
        start if start.isprintable() else "".join(each if each.isprintable() else "\ufffd" for each in start)
    )
