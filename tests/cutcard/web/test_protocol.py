import asyncio
from unittest.mock import Mock

import pytest
import uvicorn
from uvicorn.server import ServerState

from cutcard.web.server import UVICORN


def connect(**state):
    config = uvicorn.Config(lambda *_: asyncio.Future(), interface="asgi3", **UVICORN)
    config.load()
    protocol = config.http_protocol_class(config, ServerState(), state)
    protocol.connection_made(Mock(**{"get_extra_info.return_value": None}))
    return protocol


def written(protocol):
    return b"".join(call.args[0] for call in protocol.transport.write.call_args_list).decode().lower()


def answer_to(request):
    protocol = connect()
    protocol.data_received(request)
    protocol.transport.close.assert_called()
    return written(protocol)


@pytest.mark.parametrize(("path", "readable"), [("/api/v1/tables", True), ("/admin/", False)])
async def test_headers_that_are_too_long_get_a_problem_that_a_browser_can_read(path, readable):
    head = f"GET {path} HTTP/1.1\r\nOrigin: https://casino.test\r\nAuthorization: {'x' * 70_000}"
    answer = answer_to(head.encode())
    assert answer.startswith("http/1.1 400 ")
    assert '"code": "invalid_request"' in answer
    assert ("access-control-allow-origin: *" in answer) == readable


async def test_a_malformed_request_gets_a_problem():
    assert '"code": "invalid_request"' in answer_to(b"\x16\x03\x01 not http\r\n\r\n")


SLIP = b"POST /api/v1/bets HTTP/1.1\r\nHost: a\r\nOrigin: https://casino.test\r\nContent-Length: 2\r\n\r\n{}"


def queue(*, is_full):
    return Mock(**{"is_full.return_value": is_full})


async def test_a_whole_slip_that_finds_its_queue_full_is_answered_unparsed_and_keeps_its_connection():
    protocol = connect(slips=queue(is_full=True))
    protocol.data_received(SLIP)

    head, _, body = written(protocol).partition("\r\n\r\n")
    wanted = {"retry-after: 1", "access-control-allow-origin: *", f"content-length: {len(body)}"}
    assert {"http/1.1 503 service unavailable", *wanted} <= set(head.split("\r\n"))
    assert '"code": "busy"' in body
    assert (protocol.cycle, protocol.transport.close.called) == (None, False)


async def test_any_other_bytes_are_left_to_the_parser():
    def with_header(header):
        return [SLIP.replace(b"Host", header + b"\r\nHost")]

    upload = b"POST /api/v1/me HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % len(SLIP)
    for is_full, parts in [
        (False, [SLIP]),
        (True, [SLIP[:-1], SLIP[-1:]]),
        (True, [SLIP + SLIP]),
        (True, [upload, SLIP]),
        (True, with_header(b"Connection: keep-alive, close")),
        (True, with_header(b"Expect: 100-continue")),
        (True, with_header(b"Transfer-Encoding: chunked")),
        (True, with_header(b"Content-Length: 7")),
    ]:
        protocol = connect(slips=queue(is_full=is_full))
        for part in parts:
            protocol.data_received(part)
        assert "busy" not in written(protocol), parts
        await asyncio.sleep(0)
