from rounds.models.blackjack import (
    BlackjackFinding,
    BlackjackOutcome,
    BlackjackRound,
    SeatPayout,
    VisionMessage,
)
from rounds.models.feed import Event, Inbox, Notice, Place, Stream
from rounds.models.rounds import Origin, Revision, Round, Shoe, Status

__all__ = [
    "BlackjackFinding",
    "BlackjackOutcome",
    "BlackjackRound",
    "Event",
    "Inbox",
    "Notice",
    "Origin",
    "Place",
    "Revision",
    "Round",
    "SeatPayout",
    "Shoe",
    "Status",
    "Stream",
    "VisionMessage",
]
