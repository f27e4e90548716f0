"""What finance can do with a dispute, and what each choice would move."""

import hashlib
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings

from rounds import revisions
from rounds.games.base import BadShape
from rounds.models import Origin, Revision, Round
from settlement import settle
from settlement.models import Decision
from tables.problems import Refusal

Choice = Decision.Choice


@dataclass(frozen=True)
class Option:
    choice: Decision.Choice
    #: What would take effect. It is unsaved where the decision itself would create it.
    effect: Revision
    #: The source's revision, for `accept`.
    revision: Revision | None = None


def options(round_: Round, now: datetime) -> list[Option]:
    """Every choice but a result by hand, which is `by_hand`."""
    found = [Option(Choice.KEEP, round_.revision)] if round_.revision else []
    for revision in revisions.of(round_):
        if (
            revision.seq
            and revision.pk != round_.revision_id
            and (effect := _acceptable(round_, revision, now))
        ):
            found.append(Option(Choice.ACCEPT, effect, revision))
    return [*found, Option(Choice.VOID, Revision(round=round_, origin=Origin.VOID, created_at=now))]


def by_hand(round_: Round, raw: object, now: datetime) -> Option:
    """A result in the feed's shape, checked as a correction would be."""
    game = round_.rulebook
    try:
        result = game.read(raw, complete=False)
    except BadShape as bad:
        raise Refusal("INVALID_RESULT", f"That is no {game.label} result: {bad.message}.", 400) from None
    effect = revisions.judge(
        round_, result, complete=game.has_all_cards(result), origin=Origin.BY_HAND, created_at=now
    )
    if effect.problem:
        raise Refusal("RESULT_INCONSISTENT", f"That result cannot be true: {effect.problem}.", 422)
    return Option(Choice.ENTER, effect)


def needs_second(round_: Round, candidates: list[Option]) -> bool:
    """Any choice counts, taken or not: declining to move money is as weighty as moving it."""
    return any(
        settle.preview(round_, option.effect).moved > settings.APPROVAL_THRESHOLD for option in candidates
    )


def basis(round_: Round) -> str:
    """Changes whenever a preview of the round's choices would."""
    newest = round_.revisions.order_by("pk").values_list("pk", flat=True).last()
    state = (
        round_.pk,
        str(round_.status),
        round_.revision_id,
        newest,
        round_.cutoff and round_.cutoff.timestamp(),
    )
    return hashlib.blake2b(repr(state).encode(), digest_size=16).hexdigest()


def _acceptable(round_: Round, revision: Revision, now: datetime) -> Revision | None:
    """A result that only the `card` events contradict can be accepted, since they may be the misread."""
    if revision.cancels or revision.outcome:
        return revision
    result = round_.read(revision.result)
    again = revisions.judge(round_, result, complete=revision.complete, origin=Origin.BY_HAND, created_at=now)
    return again if again.outcome else None
