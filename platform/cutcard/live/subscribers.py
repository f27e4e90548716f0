"""The subscribers of one table. Each gets a state and then every later version, once and in order."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cutcard.live.client_outbox import Client
from settlement.table_access import Access

KEPT_MESSAGES = 32
NOTHING_YET = -2  # no message's version follows this one, so only a state can

#: A message as one player gets it. None is for a state of a table that they may no longer see.
Text = Callable[[Access], str | None]


@dataclass
class TableSubscribers:
    followers: dict[Client, int] = field(default_factory=dict)  # each with the version that it has
    # Messages can arrive while a state is being read, and two workers' messages can arrive out of order.
    recent: dict[int, Text] = field(default_factory=dict)

    def start(self, client: Client, version: int, state: str) -> None:
        client.push(state)
        self.catch_up(client, version)

    def add(self, version: int, text: Text) -> bool:
        """Forward a message, and return whether every follower now has it."""
        self.recent[version] = text
        if len(self.recent) > KEPT_MESSAGES:
            del self.recent[next(iter(self.recent))]
        for client, client_version in self.followers.items():
            if client_version == version - 1:
                self.catch_up(client, client_version)
        return min(self.followers.values(), default=version) >= version

    def catch_up(self, client: Client, version: int) -> None:
        while (text := self.recent.get(version + 1)) and (message := text(client.access)):
            client.push(message)
            version += 1
        self.followers[client] = version

    def behind(self, version: int) -> list[Client]:
        return [client for client, client_version in self.followers.items() if client_version < version]
