"""The reference wallet, as a program that mishandles some calls and keeps a journal of them all.

It works in its folder, where its books and its journal outlive it. A file named `calm` there ends the faults.
"""

import json
import os
import sys
import time
from enum import StrEnum
from pathlib import Path
from random import Random
from threading import Lock

from settlement.wallets import reference

BOOKS, JOURNAL, CALM = "wallet.sqlite3", "journal.jsonl", "calm"
#: The operator's `wallet_timeout`.
TIMEOUT_S = 1
#: For each time that every fault has had its turn.
SOUND_CALLS = 13


class Fault(StrEnum):
    DROP_REQUEST = "requests dropped"
    DROP_ANSWER = "answers dropped"
    LATE_REQUEST = "calls applied late"
    LATE_ANSWER = "answers sent late"
    ERROR = "500s after applying"


def faults(rng):
    """Yield each call's fault, or None, and its delay. However short the run, the first yes is lost."""
    yield Fault.ERROR, 0
    deck = [*Fault, *[None] * SOUND_CALLS]
    while True:
        for fault in rng.sample(deck, len(deck)):
            if fault == Fault.LATE_REQUEST:
                yield fault, TIMEOUT_S * rng.uniform(1, 2.5)
            elif fault == Fault.LATE_ANSWER:
                yield fault, TIMEOUT_S * rng.uniform(0.5, 1.2)
            else:  # what is dropped ends either in a closed connection or in silence
                yield fault, TIMEOUT_S * rng.choice([0, 1.2])


class Server(reference.Server):
    def __init__(self, wallet, port, seed):
        super().__init__(wallet, port)
        self.RequestHandlerClass = Handler
        self.faults = {name: faults(Random(f"{seed} {name}")) for name in reference.NAMES}
        self.lock = Lock()
        self.journal = os.open(JOURNAL, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def next_fault(self, name):
        with self.lock:
            return (None, 0) if Path(CALM).exists() else next(self.faults[name])

    def note(self, step, **details):
        os.write(self.journal, json.dumps({"step": step, "at": time.time(), **details}).encode() + b"\n")


class Handler(reference.Handler):
    def do_POST(self):
        name, call_id = self.path.rpartition("/")[2], self.headers["webhook-id"]
        length = int(self.headers["Content-Length"])
        self.close_connection = True
        if len(body := self.rfile.read(length)) < length:
            return  # its sender was killed, or gave up
        fault, delay_s = self.server.next_fault(name)
        self.server.note("came", id=call_id, name=name, body=body.decode(), fault=fault)

        if fault in (Fault.DROP_REQUEST, Fault.LATE_REQUEST):
            time.sleep(delay_s)
        if fault == Fault.DROP_REQUEST:
            return
        status, answer = self.server.wallet.answer(name, dict(self.headers), body)
        self.server.note("handled", id=call_id, status=status, code=answer.get("code"), fault=fault)

        if fault in (Fault.DROP_ANSWER, Fault.LATE_ANSWER):
            time.sleep(delay_s)
        if fault == Fault.DROP_ANSWER:
            return
        if fault == Fault.ERROR:
            status = 500  # with the body of a yes, which must not pass for one
        self.server.note("answered", id=call_id, status=status)
        self.close_connection = False
        text = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)


if __name__ == "__main__":
    port, secret, seed = sys.argv[1:]
    Server(reference.Wallet(BOOKS, secret), int(port), seed).serve_forever()
