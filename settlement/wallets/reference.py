"""An operator's wallet that keeps every rule, to read and to port. It uses nothing else of Cutcard's.

Two things make it safe. A call's id is stored in the transaction that moves its money, so no id is applied
twice. And a rollback that comes before its debit stores that debit's id as refused.
"""

import json
import sqlite3
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Lock
from typing import Any

from standardwebhooks import Webhook, WebhookVerificationError

NAMES = ("balance", "debit", "rollback", "credit", "adjust")
MAX_BODY_BYTES = 1024 * 1024
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS accounts (
    player TEXT, currency TEXT, balance INTEGER NOT NULL, PRIMARY KEY (player, currency)
);
CREATE TABLE IF NOT EXISTS calls (id TEXT PRIMARY KEY, moved INTEGER NOT NULL, refusal TEXT);
CREATE TABLE IF NOT EXISTS closed_debits (id TEXT PRIMARY KEY);
"""

Account = tuple[str, str]  # a player's external_id, and their currency
Answer = tuple[int, dict[str, Any]]  # an HTTP status, and a JSON body


class Wallet:
    def __init__(self, path: str | Path, secret: str) -> None:
        self.webhook = Webhook(secret)
        self.db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self.db.executescript(SCHEMA)
        # Calls take turns. With a database server, lock the account's row instead: SELECT ... FOR UPDATE.
        self.lock = Lock()

    def open_account(self, player: str, currency: str, balance: int) -> None:
        """Give a new player an opening balance. One who has an account keeps what is in it."""
        with self.lock:
            self.db.execute("INSERT OR IGNORE INTO accounts VALUES (?, ?, ?)", (player, currency, balance))

    def answer(self, name: str, headers: dict[str, str], body: bytes) -> Answer:
        if name not in NAMES:
            return 404, {"detail": "There is no such call."}
        try:
            call = self.webhook.verify(body, headers)  # the bytes as they came, and the timestamp's age
        except (WebhookVerificationError, ValueError):
            return 401, {"detail": "The signature is wrong or too old."}

        account = call["external_id"], call["currency"]
        with self.lock, self.db:  # it commits before the answer is sent
            self.db.execute("BEGIN IMMEDIATE")
            if self.balance(account) is None:
                return 403, {"code": "PLAYER_EXCLUDED", "detail": "No such player has this currency."}
            if name != "balance" and (refusal := self.apply_once(name, call, account)):
                return 402, {"code": refusal}
            return 200, {"balance": self.balance(account)}

    def apply_once(self, name: str, call: dict[str, Any], account: Account) -> str | None:
        """Move a call's money unless its id is known. Return the code that refuses it, if one does."""
        if known := self.recall(call["id"]):
            return known[1]

        moved, refusal = 0, None
        closes = [call["debit"]] if name == "rollback" else call.get("debits", [])
        if name == "debit":
            # Only a debit depends on the player's session, limits or exclusion. Check yours here.
            if call["amount"] <= (self.balance(account) or 0):
                moved = -call["amount"]
            else:
                refusal = "INSUFFICIENT_FUNDS"
        elif any(map(self.is_closed, closes)):
            # Only a Cutcard that was restored from a backup closes a debit twice. This alerts its staff.
            refusal = "LIMIT_REACHED"
        elif name == "rollback":
            if debit := self.recall(call["debit"]):
                moved = -debit[0]  # what it took, which is 0 if it was refused
            else:
                self.remember(call["debit"], 0, "SESSION_EXPIRED")  # any of the four codes will do
        else:
            moved = call["amount"]  # a credit may be 0, and an adjust may take the balance below zero

        self.remember(call["id"], moved, refusal)
        if not refusal:
            self.db.executemany("INSERT INTO closed_debits VALUES (?)", [(each,) for each in closes])
        self.db.execute(
            "UPDATE accounts SET balance = balance + ? WHERE player = ? AND currency = ?", (moved, *account)
        )
        return refusal

    def balance(self, account: Account) -> int | None:
        query = "SELECT balance FROM accounts WHERE player = ? AND currency = ?"
        row = self.db.execute(query, account).fetchone()
        return row[0] if row else None

    def recall(self, call_id: str) -> tuple[int, str | None] | None:
        row = self.db.execute("SELECT moved, refusal FROM calls WHERE id = ?", (call_id,)).fetchone()
        return (row[0], row[1]) if row else None

    def is_closed(self, debit_id: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM closed_debits WHERE id = ?", (debit_id,)).fetchone())

    def remember(self, call_id: str, moved: int, refusal: str | None) -> None:
        self.db.execute("INSERT INTO calls VALUES (?, ?, ?)", (call_id, moved, refusal))


class Server(ThreadingHTTPServer):
    """Serves a wallet on loopback. Port 0 takes any free one."""

    request_queue_size = 256  # Cutcard opens many connections at once when a round is paid

    def __init__(self, wallet: Wallet, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.wallet = wallet
        self.url = f"http://127.0.0.1:{self.server_port}"


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"  # connections stay open
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # Cutcard hangs up on an answer that is late
            super().handle()

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            self.send_error(400, "Content-Length is missing or too large")
            return
        name = self.path.rpartition("/")[2]
        status, answer = self.server.wallet.answer(name, dict(self.headers), self.rfile.read(int(length)))
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Print nothing for each request."""
