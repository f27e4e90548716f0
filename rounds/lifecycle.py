"""What each event does to its table, shoe and round. It moves no money: it returns what needs review."""

from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from rounds import betting, betting_window, revisions, snapshots
from rounds.feed import framing, schema
from rounds.locked_stream import LockedStream
from rounds.lookup import Mislabelled, find_round, find_shoe, start_round
from rounds.models import Event, Place, Round, Status
from rounds.public_state import DealerView
from rounds.revisions import Claim

#: Far more `card` events than any round needs, misreads included.
MAX_CARD_EVENTS = 200


@dataclass
class Effects:
    claims: list[Claim] = field(default_factory=list)
    #: A round that was betting when events were lost, so that nobody knows which of its bets were in time.
    cutoff_unknown: Round | None = None
    #: Finished rounds whose betting turns out to have ended sooner, and when.
    missed_cutoffs: dict[Round, datetime] = field(default_factory=dict)


def apply(desk: LockedStream, event: Event) -> Effects:
    effects, latest = Effects(), desk.stream.round
    still_betting = event.type == "table.snapshot" and not event.stops
    if event.bridges and latest and latest.open_position and not latest.stopped_at and not still_betting:
        effects.cutoff_unknown = latest
        betting.close(desk, latest)
    if event.status != Event.Ack.ACCEPTED:
        return effects  # the gate has already done all that it calls for
    parsed = schema.parse(framing.decode(bytes(event.body)))
    assert isinstance(parsed, schema.TableEvent)
    if latest and event.stops:
        _stop(desk, latest, event.time(parsed.sent_at), effects)

    shoe = parsed.data.shoe if isinstance(parsed, schema.Snapshot) else getattr(parsed, "shoe", None)
    if shoe and event.place == Place.LATER and not (desk.stream.shoe and desk.stream.shoe.key == shoe):
        desk.stream.shoe = find_shoe(desk, shoe)
        desk.announce("shoe.start")

    try:
        if desk.table and desk.table.game != parsed.game:
            raise Mislabelled(
                "GAME_MISMATCH", f"{desk.table} is a {desk.table.game} table, not {parsed.game}."
            )
        effects.claims = _apply(desk, event, parsed, effects)
    except Mislabelled as fault:
        desk.fault(event.seq, fault.code, f"{fault.message} The {parsed.type} was not applied.")
        betting.close(desk, latest if event.place != Place.EARLIER else None)

    for claim in effects.claims:
        if claim.revision.problem:
            message = f"{claim.round}: {claim.revision.problem}."
            desk.incident("RESULT_INCONSISTENT", message)
            if not event.error:
                desk.notice(event.seq, "RESULT_INCONSISTENT", message)
    return effects


def _apply(desk: LockedStream, event: Event, parsed: schema.TableEvent, effects: Effects) -> list[Claim]:
    stream = desk.stream
    match parsed:
        case schema.RoundEvent():
            return _apply_to_round(desk, event, parsed, effects)
        case schema.Snapshot():
            return snapshots.apply(desk, event, parsed)
        case schema.TableInfo(data=info):
            stream.name, stream.decks = info.name, info.decks
            stream.capabilities = msgspec.to_builtins(info.capabilities)
            stream.video = msgspec.to_builtins(info.video or [])
            _seat_dealer(desk, info.dealer)
            desk.announce("table.state")
        case schema.StatusChange(data=change):
            stream.status = change.status
            desk.announce("table.status")
            if change.status != "open":
                betting.close(desk, stream.round)
        case schema.DealerChange(data=change):
            _seat_dealer(desk, change.dealer)
            desk.announce("dealer.change")
        case schema.ShoeStart() if event.place == Place.EARLIER:
            raise Mislabelled("SHOE_REUSED", f"Shoe {parsed.shoe} has been started before.")
        case schema.ShoeStart(data=start):
            stream.decks = start.decks or stream.decks
        case schema.ShoeEnd():
            _end_shoe(desk, event, parsed)
    return []


def _apply_to_round(
    desk: LockedStream, event: Event, parsed: schema.RoundEvent, effects: Effects
) -> list[Claim]:
    label = (parsed.game, parsed.shoe, parsed.round, parsed.round_key)
    round_ = find_round(desk, *label)
    if isinstance(parsed, schema.RoundOpen):
        _open(desk, event, parsed, round_)
        return []

    round_ = round_ or start_round(desk, event, *label)
    _stop(desk, round_, event.time(parsed.sent_at), effects)
    match parsed:
        case schema.RoundResult() | schema.RoundCorrect():
            return revisions.take_result(desk, round_, parsed, arrived_at=event.arrived_at)
        case schema.RoundCancel():
            return revisions.take_cancel(desk, round_, parsed, arrived_at=event.arrived_at)
        case _ if round_.is_finished:
            pass
        case schema.CardDealt() if len(round_.dealt) >= MAX_CARD_EVENTS:
            desk.fault(event.seq, "TOO_MANY_CARDS", f"{round_} has had over {MAX_CARD_EVENTS} card events.")
        case schema.CardDealt(data=card):
            round_.dealt = [*round_.dealt, [card.pos, card.card, bool(card.face_down)]]
            desk.announce("card", round_, pos=card.pos)
        case schema.Reveal(data=reveal):
            revisions.reveal(desk, round_, reveal.hands)
    return []


def _stop(desk: LockedStream, round_: Round, at: datetime, effects: Effects) -> None:
    if missed := betting_window.note_stop(round_, at):
        effects.missed_cutoffs[round_] = missed
    betting.close(desk, round_)


def _open(desk: LockedStream, event: Event, opening: schema.RoundOpen, round_: Round | None) -> None:
    is_new = round_ is None
    if round_ and not _is_still_betting(desk, round_, event):
        return
    if event.place != Place.EARLIER:
        _seat_dealer(desk, opening.data.dealer)
    round_ = round_ or start_round(desk, event, opening.game, opening.shoe, opening.round, opening.round_key)
    if dealer := opening.data.dealer:
        round_.dealer_id, round_.dealer_name = dealer.id, dealer.name
    if opening.data.last_in_shoe is not None:
        round_.last_in_shoe = opening.data.last_in_shoe

    if not is_new:
        betting.set_deadline(desk, round_, event, opening)
    elif event.place == Place.LATER:
        betting.open_betting(desk, round_, event, opening)
    else:
        desk.fault(
            event.seq, "ROUND_OUT_OF_ORDER", f"{round_} opened after a later round, so it takes no bets."
        )
    desk.announce("round.open", round_)


def _is_still_betting(desk: LockedStream, round_: Round, event: Event) -> bool:
    in_time = round_.cutoff is not None and event.arrived_at < round_.cutoff
    return round_.status == Status.BETTING and in_time and event.skew_ms <= desk.source.max_skew_ms


def _seat_dealer(desk: LockedStream, dealer: schema.Dealer | None) -> None:
    if dealer:
        desk.stream.dealer = msgspec.to_builtins(DealerView(dealer.id, dealer.name, dealer.photo_url))


def _end_shoe(desk: LockedStream, event: Event, end: schema.ShoeEnd) -> None:
    rounds = desk.rounds(shoe=find_shoe(desk, end.shoe))
    played = len({round_.number for round_ in rounds})
    # Studios differ on whether a cancelled round counts.
    if end.data.rounds not in (played, len(rounds), sum(r.status != Status.CANCELLED for r in rounds)):
        message = (
            f"Shoe {end.shoe} ended with {end.data.rounds} rounds by the source's count and {played} by ours."
        )
        desk.fault(event.seq, "SHOE_COUNT_MISMATCH", message)
    if event.place != Place.EARLIER:
        desk.announce("shoe.end")
