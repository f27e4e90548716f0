"""Applies a `table.snapshot`: updates the table's status, its current round and the shoe's history."""

from rounds import betting, betting_window, revisions
from rounds.feed import schema
from rounds.locked_stream import LockedStream
from rounds.lookup import find_round, find_shoe, numbers_listed, start_round
from rounds.models import Event, Origin, Place, Revision, Round, Status
from rounds.revisions import Claim


def apply(locked: LockedStream, event: Event, snapshot: schema.Snapshot) -> list[Claim]:
    data = snapshot.data
    locked.stream.status = data.status
    shoe = data.shoe or (locked.stream.shoe and locked.stream.shoe.key)
    names_latest_round = bool(event.round_key) and event.place == Place.CURRENT
    shoe_unknown = event.bridges and not (data.shoe or names_latest_round)
    claims = []
    if shoe:
        if data.round and data.round_key:
            _apply_current_round(locked, event, snapshot, (snapshot.game, shoe, data.round, data.round_key))
        known = {r.number: r for r in locked.rounds(shoe=find_shoe(locked, shoe), game=snapshot.game)}
        results = {entry.round: entry.result for entry in data.history}
        listed = numbers_listed(locked.table, shoe) if locked.table and results.keys() - known else set()
        for number, result in sorted(results.items()):
            round_ = known.get(number) or start_round(locked, event, snapshot.game, shoe, number, None)
            if number in listed and number not in known:
                round_.table = None
            claims += _apply_history_entry(locked, event, round_, result, shoe_unknown=shoe_unknown)
    locked.messages.announce("table.state")
    return claims


def _apply_current_round(
    locked: LockedStream, event: Event, snapshot: schema.Snapshot, label: tuple[str, str, int, str]
) -> None:
    round_ = find_round(locked, *label)
    if round_ is None:
        round_ = start_round(locked, event, *label)
        if event.opens:
            betting.open_betting(locked, round_, event, snapshot)
            locked.messages.announce("round.open", round_)
    elif round_.status == Status.BETTING and round_.cutoff and snapshot.data.closes_at:
        # A lost `round.open` may have shortened the countdown. Only a `round.open` can lengthen it.
        deadline = betting_window.deadline(event, snapshot, betting_window.terms_of(round_), countdown=True)
        if deadline.cutoff < round_.cutoff:
            round_.cutoff, round_.cutoff_term = deadline


def _apply_history_entry(
    locked: LockedStream, event: Event, round_: Round, result: object, *, shoe_unknown: bool
) -> list[Claim]:
    complete = round_.rulebook.has_all_cards(result)
    revision = revisions.judge(
        round_, result, complete=complete, origin=Origin.SNAPSHOT, seq=event.seq, created_at=locked.now
    )
    if _agrees(revision.result, round_.outcome):
        return []
    earlier = revisions.for_round(round_)
    if _repeats(revision, earlier):
        return []
    betting.close(locked, round_)
    return [Claim(round_, revision, earlier, event.arrived_at, shoe_unknown)]


def _repeats(revision: Revision, earlier: list[Revision]) -> bool:
    """Tell whether a revision only repeats the source's last one, which has already been reviewed."""
    from_source = [other for other in earlier if other.seq]
    return bool(from_source) and _agrees(revision.result, from_source[-1].result)


def _agrees(part: object, whole: object) -> bool:
    """Tell whether two results match in the fields that both have. A history entry may omit fields."""
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(_agrees(value, whole[key]) for key, value in part.items() if key in whole)
    return part == whole
