"""Applies each event to its table, shoe and round. It moves no money: it returns what needs review."""

from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from rounds import betting, betting_window, decks, phrases, revisions, snapshot_events
from rounds.feed import framing, outlines, schema
from rounds.locked_stream import LockedStream
from rounds.lookup import Mislabelled, find_round, find_shoe, start_round
from rounds.models import Event, Place, Round, Status
from rounds.public_state import DealerView
from rounds.revisions import Claim

#: Far more `card` events than any round needs, misreads included.
MAX_CARD_EVENTS = 200


@dataclass
class Effects:
    """What an applied event leaves for settlement to handle."""

    claims: list[Claim] = field(default_factory=list)
    #: A round that was betting when events were lost, so that nobody knows which of its bets were in time.
    cutoff_unknown: Round | None = None
    #: Finished rounds whose betting turns out to have ended sooner, and when.
    missed_cutoffs: dict[Round, datetime] = field(default_factory=dict)


def apply(locked: LockedStream, event: Event) -> Effects:
    effects = Effects()
    latest = locked.stream.round
    still_betting = event.type == "table.snapshot" and not event.stops
    if event.bridges and latest and latest.open_position and not latest.stopped_at and not still_betting:
        effects.cutoff_unknown = latest
        betting.close(locked, latest)
    if event.bridges and latest and not still_betting:
        _note_missed_cards(latest)
    if latest and event.refused_stop_at:
        _stop(locked, latest, event.refused_stop_at, effects, in_order=event.stops)
    if event.status != Event.Ack.ACCEPTED:
        _apply_unreadable(locked, event, effects)
        return effects
    parsed = schema.parse(framing.decode(bytes(event.body)))
    assert isinstance(parsed, schema.TableEvent)
    if latest and event.stops:
        _stop(locked, latest, event.time(parsed.sent_at), effects)

    shoe = parsed.data.shoe if isinstance(parsed, schema.Snapshot) else getattr(parsed, "shoe", None)
    if shoe and event.place == Place.LATER and not (locked.stream.shoe and locked.stream.shoe.key == shoe):
        locked.stream.shoe = find_shoe(locked, shoe)
        decks.inherit(locked.stream)
        locked.messages.announce("shoe.start")

    try:
        if locked.table and locked.table.game != parsed.game:
            games = {"game": phrases.game(locked.table.game), "sent": phrases.game(parsed.game)}
            raise Mislabelled("GAME_MISMATCH", phrases.TABLE_OF_OTHER_GAME(table=locked.table, **games))
        effects.claims = _apply(locked, event, parsed, effects)
    except Mislabelled as fault:
        locked.reporter.fault(event.seq, fault.code, phrases.NOT_APPLIED(why=fault.message, type=parsed.type))
        betting.close(locked, latest if event.place != Place.EARLIER else None)

    for claim in effects.claims:
        if claim.revision.problem:
            message = phrases.INCONSISTENT(round=claim.round, problem=claim.revision.problem_text)
            locked.reporter.incident("RESULT_INCONSISTENT", message)
            if not event.error:
                locked.reporter.notice(event.seq, "RESULT_INCONSISTENT", message)
    return effects


def _apply_unreadable(locked: LockedStream, event: Event, effects: Effects) -> None:
    """Do what remains for a rejected or ignored event, whose stop of the latest round is already applied."""
    latest = locked.stream.round
    outline = outlines.of_value(framing.decode(bytes(event.body)))
    if latest and event.stops and outline.may_be_card:
        _note_missed_cards(latest)
    is_stop = event.status == Event.Ack.REJECTED or outline.looks_like_stop
    if is_stop and outline.stops_round and not (latest and latest.key == outline.stops_round):
        for round_ in locked.rounds(key=outline.stops_round):
            if outline.sent_at and not outline.zone_guessed:
                _stop(locked, round_, event.time(outline.sent_at), effects)
            if outline.may_be_card:
                _note_missed_cards(round_)


def _note_missed_cards(round_: Round) -> None:
    if not round_.is_finished:
        round_.deal_gaps = sorted({*(round_.deal_gaps or ()), len(round_.dealt)})


def _apply(locked: LockedStream, event: Event, parsed: schema.TableEvent, effects: Effects) -> list[Claim]:
    stream = locked.stream
    match parsed:
        case schema.RoundEvent():
            return _apply_to_round(locked, event, parsed, effects)
        case schema.Snapshot():
            return snapshot_events.apply(locked, event, parsed)
        case schema.TableInfo(data=info):
            stream.name, stream.decks = info.name, info.decks
            decks.inherit(stream)
            stream.capabilities = msgspec.to_builtins(info.capabilities)
            stream.video = msgspec.to_builtins(info.video or [])
            _set_dealer(locked, info.dealer)
            locked.messages.announce("table.state")
        case schema.StatusChange(data=change):
            stream.status = change.status
            locked.messages.announce("table.status")
            if change.status != "open":
                betting.close(locked, stream.round)
        case schema.DealerChange(data=change):
            _set_dealer(locked, change.dealer)
            locked.messages.announce("dealer.change")
        case schema.ShoeStart() if event.place == Place.EARLIER:
            raise Mislabelled("SHOE_REUSED", phrases.SHOE_REUSED(shoe=parsed.shoe))
        case schema.ShoeStart(data=start):
            stream.decks = start.decks or stream.decks
            decks.declare(find_shoe(locked, parsed.shoe), start.decks)
        case schema.ShoeEnd():
            _end_shoe(locked, event, parsed)
    return []


def _apply_to_round(
    locked: LockedStream, event: Event, parsed: schema.RoundEvent, effects: Effects
) -> list[Claim]:
    label = (parsed.game, parsed.shoe, parsed.round, parsed.round_key)
    round_ = find_round(locked, *label)
    if isinstance(parsed, schema.RoundOpen):
        _open(locked, event, parsed, round_)
        return []

    round_ = round_ or start_round(locked, event, *label)
    _stop(locked, round_, event.time(parsed.sent_at), effects)
    match parsed:
        case schema.RoundResult() | schema.RoundCorrect():
            return revisions.record_result(locked, round_, parsed, arrived_at=event.arrived_at)
        case schema.RoundCancel():
            return revisions.record_cancel(locked, round_, parsed, arrived_at=event.arrived_at)
        case _ if round_.is_finished:
            pass
        case schema.CardDealt() if len(round_.dealt) >= MAX_CARD_EVENTS:
            locked.reporter.fault(
                event.seq, "TOO_MANY_CARDS", phrases.TOO_MANY_CARDS(round=round_, most=MAX_CARD_EVENTS)
            )
        case schema.CardDealt(data=card) if card.face_down and event.place == Place.EARLIER and event.stops:
            _note_missed_cards(round_)  # it may be the latest round's, so this round must not turn it up
        case schema.CardDealt(data=card):
            round_.dealt = [*round_.dealt, [card.pos, card.card, bool(card.face_down)]]
            locked.messages.announce("card", round_, pos=card.pos)
        case schema.Reveal(data=reveal):
            revisions.reveal(locked, round_, reveal.hands)
    return []


def _stop(
    locked: LockedStream, round_: Round, at: datetime, effects: Effects, *, in_order: bool = True
) -> None:
    if missed := betting_window.note_stop(round_, at, in_order=in_order):
        effects.missed_cutoffs[round_] = min(missed, effects.missed_cutoffs.get(round_, missed))
    betting.close(locked, round_)


def _open(locked: LockedStream, event: Event, opening: schema.RoundOpen, round_: Round | None) -> None:
    is_new = round_ is None
    if round_ and not betting.was_betting(locked, round_, event):
        return
    if event.place != Place.EARLIER:
        _set_dealer(locked, opening.data.dealer)
    round_ = round_ or start_round(
        locked, event, opening.game, opening.shoe, opening.round, opening.round_key
    )
    if dealer := opening.data.dealer:
        round_.dealer_id, round_.dealer_name = dealer.id, dealer.name
    if opening.data.last_in_shoe is not None:
        round_.last_in_shoe = opening.data.last_in_shoe

    if not is_new:
        betting.set_deadline(locked, round_, event, opening)
    elif event.place == Place.LATER:
        betting.open_betting(locked, round_, event, opening)
    else:
        locked.reporter.fault(event.seq, "ROUND_OUT_OF_ORDER", phrases.OUT_OF_ORDER(round=round_))
    locked.messages.announce("round.open", round_)


def _set_dealer(locked: LockedStream, dealer: schema.Dealer | None) -> None:
    if dealer:
        locked.stream.dealer = msgspec.to_builtins(DealerView(dealer.id, dealer.name, dealer.photo_url))


def _end_shoe(locked: LockedStream, event: Event, end: schema.ShoeEnd) -> None:
    rounds = locked.rounds(shoe=find_shoe(locked, end.shoe))
    played = len({round_.number for round_ in rounds})
    # Studios differ on whether a cancelled round counts.
    if end.data.rounds not in (played, len(rounds), sum(r.status != Status.CANCELLED for r in rounds)):
        message = phrases.SHOE_COUNT_DIFFERS(shoe=end.shoe, theirs=end.data.rounds, ours=played)
        locked.reporter.fault(event.seq, "SHOE_COUNT_MISMATCH", message)
    if event.place != Place.EARLIER:
        locked.messages.announce("shoe.end")
