"""Uvicorn's HTTP protocol, with an error that a client of the API can read."""

import re
from http import HTTPStatus

from uvicorn.protocols.http.h11_impl import H11Protocol

from common import errors


class HttpProtocol(H11Protocol):
    """Built on h11, because httptools would read a URL or headers of any length."""

    def send_400_response(self, msg: str) -> None:
        """Refuse a request that is too long or malformed. Its path and origin come from its raw bytes."""
        from cutcard.web import cors  # a new web process loads this module before Django is set up

        unparsed, _ = self.conn.trailing_data
        path = re.match(rb"\w+ (/\S*)", unparsed)
        response = cors.add_headers(
            errors.problem(400, "INVALID_REQUEST", "The URL or the headers are malformed, or too long."),
            method="GET",
            path=path[1].decode("latin-1") if path else "/api/",  # h11 keeps nothing of a malformed head
            headers=re.findall(rb"(?i)\n(origin): *([!-~]+)", unparsed),
        )
        response["Content-Length"] = len(response.content)
        response["Connection"] = "close"
        self.transport.write(f"HTTP/1.1 400 {HTTPStatus.BAD_REQUEST.phrase}\r\n".encode())
        self.transport.write(response.serialize())
        self.transport.close()
