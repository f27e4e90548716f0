from rounds.models.blackjack import (
    BlackjackFinding,
    BlackjackOutcome,
    BlackjackRound,
    Recovery,
    SeatPayout,
    VisionMessage,
)
from rounds.models.feed import Event, Inbox, Notice, Place, Stream
from rounds.models.field_mappings import MappingVersion, Reprocessing
from rounds.models.rounds import Origin, Revision, Round, Shoe, Status

__all__ = [
    "BlackjackFinding",
    "BlackjackOutcome",
    "BlackjackRound",
    "Event",
    "Inbox",
    "MappingVersion",
    "Notice",
    "Origin",
    "Place",
    "Recovery",
    "Reprocessing",
    "Revision",
    "Round",
    "SeatPayout",
    "Shoe",
    "Status",
    "Stream",
    "VisionMessage",
]
