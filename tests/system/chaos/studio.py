"""A faulty studio and a blackjack camera, and all that they were told."""

import json
import time
from dataclasses import replace
from datetime import UTC, datetime
from math import inf

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from cutcard.simulator.blackjack_table import BlackjackTable
from cutcard.simulator.feed_client import FeedClient
from cutcard.simulator.script import Script
from rounds.games import GAMES

TABLES = {"B1": "baccarat", "B2": "baccarat", "D1": "dragontiger", "N1": "niuniu"}
CAMERA_TABLE = "BJ1"
STOPPING = ("round.close", "card", "reveal", "round.result", "round.correct", "round.cancel")


class Hasty(Script):
    """Most rounds close long before their countdown ends, so that only the close can stop a bet."""

    def steps(self, run="1"):
        for step in super().steps(run):
            yield replace(step, closes_in=30) if step.closes_in and step.envelope["round"] % 4 else step


class Studio:
    def __init__(self, cluster, transport, *, seed, on_stopped):
        # The model needs the acks of the parting cancels, however long they take.
        self.link = FeedClient(
            cluster.webs[0].url, cluster.token, on_ack=self.hear, transport=transport, shutdown_seconds=inf
        )
        self.scripts = [
            Hasty(GAMES[game], table, seed=seed, bet_seconds=2, pace=0.05, faults=True)
            for table, game in TABLES.items()
        ]
        self.on_stopped = on_stopped
        #: By table and seq, each event that an ack said was stored.
        self.acked = {}
        #: By round key, when its first stopping event was acked.
        self.stopped_at = {}

    def run(self, stop):
        self.link.run(self.scripts, stop)

    def hear(self, event, ack):
        if ack.last_seq < ack.seq:
            return
        self.acked.setdefault((ack.table, ack.seq), event)
        if event["type"] in STOPPING and event["roundKey"] not in self.stopped_at:
            self.stopped_at[event["roundKey"]] = time.time()
            self.on_stopped(event["table"], event["roundKey"])


class Camera:
    """Publishes a round every half second, and listens for the outcomes."""

    def __init__(self, cluster, *, seed):
        self.table = BlackjackTable(seed)
        self.sent, self.outcomes = set(), {}
        self.client = Client(CallbackAPIVersion.VERSION2, "camera", clean_session=False)
        self.client.reconnect_delay_set(1, 1)
        self.client.on_message = self.hear
        self.client.connect("127.0.0.1", cluster.mosquitto.port)
        self.client.subscribe("blackjack/+/round/outcome", 1)
        self.client.loop_start()

    def run(self, stop):
        while not stop.wait(0.5):
            message = self.table.play(
                now=datetime.now(UTC), fault="overpay" if len(self.sent) % 10 == 0 else None
            )
            self.client.publish(f"blackjack/{CAMERA_TABLE}/round/final", message, 1)
            self.sent.add(json.loads(message)["id"])

    def hear(self, client, _, message):
        outcome = json.loads(message.payload)
        self.outcomes.setdefault(outcome["id"], []).append(outcome)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()
