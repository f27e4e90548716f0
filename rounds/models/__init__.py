from rounds.models.feed import Event, Inbox, Notice, Place, Stream
from rounds.models.play import Origin, Revision, Round, Shoe, Status

__all__ = ["Event", "Inbox", "Notice", "Origin", "Place", "Revision", "Round", "Shoe", "Status", "Stream"]
