"""Uvicorn's HTTP protocol, with errors that a client of the API can read, and a cheap way to shed slips."""

import re
import time
from functools import lru_cache

import h11
from django.http import HttpResponse
from uvicorn.protocols.http.h11_impl import H11Protocol

from common import counters, errors
from cutcard.web import cors, slip_pool

SLIP_LINE = f"POST {slip_pool.PATH} HTTP/1.1\r\n".encode()
ORIGIN = re.compile(rb"(?i)\norigin: *([!-~]+)")
#: The headers that say where a request ends, or what must happen after it.
FRAMING = re.compile(rb"\n(content-length[^\r]*|transfer-encoding|expect|connection:[^\r]*close)")


class HttpProtocol(H11Protocol):
    """Built on h11, because httptools would read a URL or headers of any length."""

    def data_received(self, data: bytes) -> None:
        """Answer a slip BUSY without parsing it, if its queue is full.

        To parse it and answer in the usual way costs half as much as a bet, which a rush cannot spare.
        """
        slips: slip_pool.SlipPool | None = self.app_state.get("slips")
        if not (slips and data.startswith(SLIP_LINE) and self.is_between_requests()):
            super().data_received(data)
        elif slips.is_full() and is_one_plain_request(data) and not self.flow.write_paused:
            counters.count("shed")
            origin = ORIGIN.search(data, 0, data.index(b"\r\n\r\n"))
            self.transport.write(busy_answer(origin and origin[1], int(time.monotonic())))
            self.on_response_complete()
        else:
            slips.expect_one()
            super().data_received(data)

    def is_between_requests(self) -> bool:
        return self.conn.their_state is h11.IDLE and not self.conn.trailing_data[0]

    def send_400_response(self, msg: str) -> None:
        """Refuse a request that is too long or malformed. Its path and origin come from its raw bytes."""
        unparsed, _ = self.conn.trailing_data
        path, origin = re.match(rb"\w+ (/\S*)", unparsed), ORIGIN.search(unparsed)
        response = errors.problem(
            400, "INVALID_REQUEST", "The URL or the headers are malformed, or too long."
        )
        response["Connection"] = "close"
        # h11 keeps nothing of a malformed head.
        self.transport.write(
            raw(response, path[1].decode("latin-1") if path else "/api/", origin and origin[1])
        )
        self.transport.close()


def is_one_plain_request(data: bytes) -> bool:
    head, blank_line, body = data.partition(b"\r\n\r\n")
    return bool(blank_line) and FRAMING.findall(head.lower()) == [b"content-length: %d" % len(body)]


@lru_cache(maxsize=256)
def busy_answer(origin: bytes | None, second: int) -> bytes:
    """Return the answer for an origin. It is kept for a second, since the allowed origins can change."""
    return raw(errors.problem_response(errors.busy()), slip_pool.PATH, origin)


def raw(response: HttpResponse, path: str, origin: bytes | None) -> bytes:
    response = cors.add_headers(
        response, method="GET", path=path, headers=[(b"origin", origin)] if origin else []
    )
    response["Content-Length"] = len(response.content)
    return f"HTTP/1.1 {response.status_code} {response.reason_phrase}\r\n".encode() + response.serialize()
