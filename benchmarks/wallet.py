"""An operator's wallet in a process of its own. It is kept light, since it shares the machine with Cutcard.

It checks each signature, applies each id once, and answers after 100 ms. Its players never run out of money.
"""

import asyncio
import json
import sys
import time
from collections import Counter
from contextlib import suppress
from typing import Any

import uvloop
from standardwebhooks import Webhook

ANSWER_S = 0.1
OPENING_BALANCE = 100_000_000


class Wallet:
    def __init__(self, secret: str) -> None:
        self.webhook = Webhook(secret)
        #: What the calls have moved: for each id, and for each player.
        self.applied: dict[str, int] = {}
        self.moved: Counter[str] = Counter()
        self.credits: set[str] = set()
        self.last_credit_at = 0.0
        self.hangs = False

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                request, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                method, path, _ = request.split()
                if method == "GET":
                    answer = self.control(path)
                elif self.hangs:
                    continue
                else:
                    answer = await self.call(path, self.webhook.verify(body, headers))
                text = json.dumps(answer).encode()
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(text), text))
        writer.close()

    async def call(self, path: str, call: dict[str, Any]) -> object:
        player, amount = call["external_id"], call.get("amount", 0)
        if call["id"] not in self.applied:
            if path == "/rollback":
                amount = -self.applied.setdefault(call["debit"], 0)
            self.applied[call["id"]] = -amount if path == "/debit" else amount
            self.moved[player] += self.applied[call["id"]]
        await asyncio.sleep(ANSWER_S)
        if path == "/credit":
            self.credits.add(call["id"])
            self.last_credit_at = time.monotonic()
        return {"balance": OPENING_BALANCE + self.moved[player]}

    def control(self, path: str) -> object:
        """Answer the benchmark's own requests."""
        if path in ("/hang", "/resume"):
            self.hangs = path == "/hang"
        return self.moved if path == "/books" else [len(self.credits), self.last_credit_at]


async def main(port: str, secret: str) -> None:
    server = await asyncio.start_server(Wallet(secret).serve, "127.0.0.1", int(port), backlog=1024)
    print("Listening", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
