"""What a real server refuses, it does not keep."""

import socket
import subprocess

import pytest
from websockets.sync.client import connect

MEGABYTE = b"x=" + b"a" * 999_998


def memory_mb(process):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.popen.pid)])) // 1024


@pytest.mark.parametrize(
    "start",
    [
        b"GET /",
        b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nPadding: ",
        b"POST /api/ HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nPadding: ",
    ],
    ids=["url", "header", "trailer"],
)
def test_an_endless_head_is_cut_off(embedded, start):
    address = ("127.0.0.1", embedded.web.http.base_url.port)
    with socket.create_connection(address) as connection, pytest.raises(ConnectionError):
        connection.sendall(start + MEGABYTE * 50)
    assert embedded.web.ready()


def test_refused_bodies_do_not_pile_up_at_any_door(embedded):
    web = embedded.web
    source = {"Authorization": f"Bearer {embedded.cutcard('addsource', 'Studio')}"}
    operator = {"Authorization": f"Bearer {embedded.cutcard('addoperator', 'Casino')}"}
    form = {"Content-Type": "application/x-www-form-urlencoded", "Cookie": f"csrftoken={'a' * 32}"}

    def post(path, headers):
        return lambda: web.http.post(path, content=MEGABYTE, headers=headers).status_code

    with connect(f"{web.ws_url}/ingest/v1/stream", additional_headers=source, proxy=None) as feed:
        feed.recv()
        requests = [
            (post("/api/v1/operator/players", operator), 413),
            (post("/admin/login/", form), 403),
            (post("/nowhere", form), 404),
            (lambda: feed.send(MEGABYTE) or "TOO_LARGE" in feed.recv(), True),
        ]
        before = memory_mb(web)
        for send, refusal in requests:
            assert {send() for _ in range(300)} == {refusal}
            assert memory_mb(web) < before + 200
