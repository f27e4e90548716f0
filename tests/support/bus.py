"""A bus that keeps what is published, in place of `cutcard.live.bus`. Every player is listening."""

import json

from django.db import connection

published = []


def publish(messages):
    published.extend((topic, json.loads(body)) for topic, body in messages)


def listening(player_ids):
    return set(player_ids)


def commit():
    """Run what waits for a commit, which never comes in a test that is rolled back."""
    while connection.in_atomic_block and connection.run_on_commit:
        connection.run_on_commit.pop(0)[1]()


def messages(topic):
    commit()
    return [message for each, message in published if each == topic]
