"""Keeps a wallet whose name does not resolve from taking the threads that other wallets' names need.

An event loop has a few threads for all of its DNS lookups, and a timeout cannot take one back.
"""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Any


class LookupGuard:
    """An httpx `trace` callback. Before each new connection, it looks the host up on its own thread."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, thread_name_prefix="lookup")
        self.lookup: asyncio.Future[Any] | None = None

    async def __call__(self, event: str, info: dict[str, Any]) -> None:
        if event != "connection.connect_tcp.started":
            return
        if self.lookup is None or self.lookup.done():
            self.lookup = asyncio.wrap_future(
                self.thread.submit(socket.getaddrinfo, info["host"], info["port"])
            )
        await asyncio.shield(self.lookup)
