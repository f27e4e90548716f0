"""Opening disputes, adding to them, and closing them."""

import math
from datetime import datetime
from fractions import Fraction
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet, Sum

from common.errors import Refusal
from common.phrases import Text, columns, lines, restore, split_lines
from rounds.models import Revision, Round, Status
from settlement import ledger, settle
from settlement.disputes import phrases
from settlement.models import Bet, Currency, Decision, Dispute, Player

#: A source that keeps sending revisions cannot grow one dispute's text without end.
MAX_CAUSE_LINES = 50


class Objection(NamedTuple):
    """Why a round is held, or a revision is not applied."""

    code: str
    message: Text
    needs_finance: bool = False


def get_open_dispute(round_: Round) -> Dispute | None:
    """Return the round's open dispute, or None. A player's contest does not count, and delays nothing."""
    return (
        Dispute.objects.filter(round=round_, player=None, closed_at=None).first() if round_.disputed else None
    )


def waits_for_finance(round_: Round) -> bool:
    dispute = get_open_dispute(round_)
    return dispute is not None and dispute.needs_finance


def refer_to_finance(
    round_: Round, objection: Objection, *, revision: Revision | None, now: datetime
) -> Dispute:
    """Open the round's dispute, or add to the one that is open. The LockedStream saves the round."""
    if round_.is_finished and revision and (revision.outcome or revision.cancels):
        at_stake = settle.preview(round_, revision).moved_hundredths
    else:
        at_stake = staked(Bet.objects.filter(round=round_))
    needs_finance = objection.needs_finance or round_.is_finished

    if dispute := get_open_dispute(round_):
        add_cause(dispute, objection.message)
        dispute.at_stake = max(dispute.at_stake, at_stake)
        if needs_finance and not dispute.needs_finance:
            dispute.code = objection.code
            dispute.needs_finance = True
        dispute.save(update_fields=["at_stake", "code", "needs_finance"])
        return dispute
    round_.disputed = True
    return Dispute.objects.create(
        kind=Dispute.Kind.CORRECTION if round_.is_finished else Dispute.Kind.HELD,
        source_table_id=round_.source_table_id,
        round=round_,
        code=objection.code,
        **columns("cause", objection.message),
        at_stake=at_stake,
        needs_finance=needs_finance,
        opened_at=now,
    )


def add_cause(dispute: Dispute, line: Text) -> None:
    earlier = split_lines(restore(dispute.cause, dispute.cause_phrase))[: MAX_CAUSE_LINES - 1]
    dispute.cause, dispute.cause_phrase = columns("cause", lines([*earlier, line])).values()
    dispute.save(update_fields=["cause", "cause_phrase"])


def close_automatically(round_: Round, revision: Revision, *, now: datetime) -> None:
    if dispute := get_open_dispute(round_):
        if revision.cancels:
            resolution = phrases.CLOSED_BY_CANCEL()
        else:
            resolution = (
                phrases.CLOSED_BY_REV(rev=revision.rev) if revision.rev else phrases.CLOSED_BY_SNAPSHOT()
            )
        dispute.decisions.filter(state=Decision.State.PENDING).update(state=Decision.State.LAPSED)
        close(dispute, round_, resolution=resolution, now=now)


def close(dispute: Dispute, round_: Round, *, resolution: Text, now: datetime, answer: str = "") -> None:
    dispute.closed_at = now
    dispute.resolution, dispute.resolution_phrase = columns("resolution", resolution).values()
    dispute.answer, dispute.answer_phrase = columns("answer", answer).values()
    dispute.save(update_fields=["closed_at", "resolution", "resolution_phrase", "answer", "answer_phrase"])
    if dispute.player_id is None:
        round_.disputed = False


@transaction.atomic
def contest(player: Player, round_: Round, *, message: str, now: datetime) -> tuple[Dispute, bool]:
    """Get or create a player's only contest of a round. Return it, and whether it is new."""
    ledger.lock_wallet_unless_erased(player)  # or the message could outlive an erasure
    bets = Bet.objects.filter(round=round_, player=player)
    if not bets.exists():
        raise Refusal("NOT_FOUND", "You have no bet on this round.", 404)
    if round_.status == Status.BETTING:
        raise Refusal("ROUND_IN_PLAY", "A round can be contested once its betting has closed.")
    return Dispute.objects.get_or_create(
        round=round_,
        player=player,
        defaults={
            "kind": Dispute.Kind.CONTEST,
            "source_table_id": round_.source_table_id,
            "code": "PLAYER_CONTEST",
            "cause": message,
            "at_stake": staked(bets),
            "opened_at": now,
        },
    )


def staked(bets: QuerySet[Bet]) -> int:
    """Return the total that these bets took from wallets, in hundredths of a base unit."""
    currencies = Currency.objects.in_bulk()
    sums = bets.values_list("currency").annotate(total=Sum("held"))
    return math.ceil(100 * sum((total / currencies[code].scale for code, total in sums), Fraction(0)))
