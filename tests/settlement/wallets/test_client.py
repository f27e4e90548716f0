"""A wallet is untrusted input. These use a real socket, on loopback."""

import asyncio
import gzip
import socket
import threading
from contextlib import asynccontextmanager

import pytest

from settlement.wallets import calls, client, switching

CALL = calls.Balance("id", "sam", "FUN", None)


def http(status, body, *headers):
    return b"\r\n".join([b"HTTP/1.1 %d -" % status, b"Content-Length: %d" % len(body), *headers, b"", body])


YES = http(200, b'{"balance": 5}')


@asynccontextmanager
async def wallet_that(answer, timeout_s=30):
    """Yield a function that makes a call, and the connections so far. `answer` gets a connection's writer."""
    connections = []

    async def serve(reader, writer):
        connections.append(writer)
        while await reader.readuntil(b"null}"):
            await answer(writer) if callable(answer) else writer.write(answer)

    async def quietly(reader, writer):
        await asyncio.gather(serve(reader, writer), return_exceptions=True)
        writer.close()

    server = await asyncio.start_server(quietly, "127.0.0.1", 0)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    caller, endpoint = client.Client(), client.Endpoint(url, (switching.new_secret(),), timeout_s)
    yield lambda: caller.send(endpoint, CALL), connections
    await caller.close()
    server.close()


def test_only_a_whole_balance_is_a_yes_and_only_a_known_code_a_no():
    assert client.read(200, b'{"balance": -5, "more": 1}').balance == -5
    assert client.read(429, b'{"code": "LIMIT_REACHED"}').code == "LIMIT_REACHED"
    balances = [b"5.0", b'"5"', b"true", b"null", b"9007199254740992", b"1e3"]
    unknown = [
        *((200, b'{"balance": %s}' % balance) for balance in balances),
        *(
            (200, body)
            for body in (b"", b"[]", b"\xff", b'{"code": "LIMIT_REACHED"}', b'{"a":' + b"[" * 16_000)
        ),
        *((status, b'{"balance": 5}') for status in (201, 204, 302, 400, 500)),
        (500, b'{"code": "INSUFFICIENT_FUNDS"}'),
        (404, b'{"code": "NO_SUCH_PLAYER"}'),
        (402, b'{"code": "\xff"}'),
    ]
    assert {client.read(*each).outcome for each in unknown} == {"unknown"}
    assert client.read(500, b"\x1b[2J\n" + b"x" * 999).text == "\ufffd[2J " + "x" * 495


async def test_a_connection_is_kept_and_no_more_are_opened_than_the_bound(settings):
    settings.WALLET_CONNECTIONS = 3
    async with wallet_that(YES) as (call, connections):
        assert [(await call()).balance for _ in range(3)] == [5, 5, 5]
        assert len(connections) == 1
        assert {answer.balance for answer in await asyncio.gather(*(call() for _ in range(9)))} == {5}
        assert len(connections) == 3


async def endless(writer):
    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
    while True:
        writer.write(b" " * 4096)
        await writer.drain()
        await asyncio.sleep(0)


async def hang_up(writer):
    writer.write(YES[:-3])
    writer.close()


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        pytest.param(endless, "over 16,384 bytes", id="endless"),
        pytest.param(hang_up, "RemoteProtocolError", id="cut off"),
        pytest.param(b"hello\r\n\r\n", "RemoteProtocolError", id="not HTTP"),
        pytest.param(http(307, b"moved", b"Location: /elsewhere"), "moved", id="redirect"),
        pytest.param(http(200, gzip.compress(b'{"balance": 5}'), b"Content-Encoding: gzip"), "", id="packed"),
    ],
)
async def test_a_bad_answer_is_unknown(answer, text):
    async with wallet_that(answer) as (call, connections):
        got = await call()
    assert (got.outcome, text in got.text, len(connections)) == ("unknown", True, 1)


async def test_a_trickle_is_cut_off_and_a_call_that_found_no_connection_is_not_sent(settings, monkeypatch):
    settings.WALLET_CONNECTIONS = 1
    monkeypatch.setattr(client, "QUEUE_S", 0)

    async def trickle(writer):
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while not writer.is_closing():
            writer.write(b" ")
            await asyncio.sleep(0.01)

    async with wallet_that(trickle, timeout_s=0.1) as (call, _):
        slow, queued = await asyncio.gather(call(), call())
    assert (slow.outcome, slow.text) == ("unknown", "No whole answer came within 0.1 s.")
    assert queued.outcome == "not_sent"


async def test_a_name_that_does_not_resolve_takes_one_thread_and_none_of_the_loops(monkeypatch):
    threads, given_up = [], threading.Event()

    def hang(*_):
        threads.append(threading.current_thread().name)
        given_up.wait()
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", hang)
    caller, endpoint = client.Client(), client.Endpoint("http://localhost:1", (switching.new_secret(),), 0.2)
    try:
        answers = await asyncio.gather(*(caller.send(endpoint, CALL) for _ in range(9)))
    finally:
        given_up.set()
    assert ({answer.outcome for answer in answers}, threads) == ({"unknown"}, ["lookup_0"])
