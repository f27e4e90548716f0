from unittest.mock import Mock

import pytest
import uvicorn
from uvicorn.server import ServerState

from cutcard.web.server import UVICORN


def answer_to(request):
    config = uvicorn.Config(Mock(), interface="asgi3", **UVICORN)
    config.load()
    protocol = config.http_protocol_class(config, ServerState(), {})
    transport = Mock(**{"get_extra_info.return_value": None})
    protocol.connection_made(transport)
    protocol.data_received(request)
    transport.close.assert_called()
    return b"".join(call.args[0] for call in transport.write.call_args_list).decode().lower()


@pytest.mark.parametrize(("path", "readable"), [("/api/v1/tables", True), ("/admin/", False)])
async def test_headers_that_are_too_long_get_a_problem_that_a_browser_can_read(path, readable):
    head = f"GET {path} HTTP/1.1\r\nOrigin: https://casino.test\r\nAuthorization: {'x' * 70_000}"
    answer = answer_to(head.encode())
    assert answer.startswith("http/1.1 400 ")
    assert '"code": "invalid_request"' in answer
    assert ("access-control-allow-origin: *" in answer) == readable


async def test_a_malformed_request_gets_a_problem():
    assert '"code": "invalid_request"' in answer_to(b"\x16\x03\x01 not http\r\n\r\n")
