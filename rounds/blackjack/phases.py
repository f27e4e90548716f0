"""A round's phases in the order that they were entered. They can repeat and go backwards."""

from typing import NamedTuple, get_args

from rounds.blackjack.message import Message, Phase

ORDER: dict[str, int] = {phase: index for index, phase in enumerate(get_args(Phase))}


class Entry(NamedTuple):
    phase: str
    #: Since the round's first timestamp, because the camera's time of day cannot be trusted.
    seconds: float | None
    frame: float | None
    went_back: bool


def timeline(message: Message) -> list[Entry]:
    stamps = [(phase, stamp) for phase, each in message.phase_timestamps.items() for stamp in each]
    times = [stamp.date_time for _, stamp in stamps if stamp.date_time]
    start = min(times, default=None)
    entries = [
        Entry(phase, (s.date_time - start).total_seconds() if s.date_time and start else None, s.frame, False)
        for phase, s in stamps
    ]
    by_frame = all(entry.frame is not None for entry in entries)
    entries.sort(
        key=lambda entry: ((entry.frame if by_frame else entry.seconds) or 0, ORDER.get(entry.phase, 0))
    )
    before = [0, *(ORDER.get(entry.phase, 0) for entry in entries)]
    return [
        entry._replace(went_back=ORDER.get(entry.phase, last) < last)
        for entry, last in zip(entries, before, strict=False)
    ]
