"""What finance can do with a dispute, and what each choice would move."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

import msgspec
from django.conf import settings
from django.db.models import Q, Sum
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from common import formats
from common.errors import Refusal
from common.parsing import BadShape
from rounds import betting_window, revisions
from rounds.models import Origin, Revision, Round, Status
from settlement import allowances, settle
from settlement.disputes import cases
from settlement.models import Bet, Decision, Dispute

Choice = Decision.Choice


@dataclass(frozen=True)
class Option:
    choice: Decision.Choice
    #: What would take effect. It is unsaved where the decision itself would create it.
    effect: Revision
    #: The source's revision, for `accept`.
    revision: Revision | None = None

    @property
    def key(self) -> str:
        """Return a string that is unique among the round's options."""
        return f"{self.choice}-{self.revision.pk}" if self.revision else str(self.choice)


def options(round_: Round, now: datetime) -> list[Option]:
    """Return every option except entering a result by hand, which `by_hand` builds."""
    found = [Option(Choice.KEEP, round_.revision)] if round_.revision else []
    for revision in revisions.for_round(round_):
        if (
            revision.seq
            and revision.pk != round_.revision_id
            and (effect := _effect_of_accepting(round_, revision, now))
        ):
            found.append(Option(Choice.ACCEPT, effect, revision))
    if round_.status != Status.CANCELLED:
        found.append(Option(Choice.VOID, Revision(round=round_, origin=Origin.VOID, created_at=now)))
    return found


def by_hand(round_: Round, raw: object, now: datetime) -> Option:
    """Return the option of entering a result by hand.

    `raw` is in the feed's format, and is checked as a correction would be.
    """
    game = round_.rulebook
    try:
        result = game.read(raw, complete=False)
    except BadShape as bad:
        values = {"game": pgettext("game", game.label), "fault": formats.translated(bad.message)}
        raise Refusal("INVALID_RESULT", _("That is no %(game)s result: %(fault)s.") % values, 400) from None
    effect = revisions.judge(
        round_, result, complete=game.has_all_cards(result), origin=Origin.BY_HAND, created_at=now
    )
    if effect.problem:
        detail = _("That result cannot be true: %(problem)s.")
        raise Refusal("RESULT_INCONSISTENT", detail % {"problem": effect.get_problem_display()}, 422)
    return Option(Choice.ENTER, effect)


def result_of(round_: Round, cards: Mapping[str, str]) -> object:
    """Return the result of these cards, in the feed's format."""
    game = round_.rulebook
    result = game.result_of(cards, betting_window.terms_of(round_).rules)
    if result is None:
        detail = _("Those cards are not a whole, legal deal of %(game)s.")
        raise Refusal("RESULT_INCONSISTENT", detail % {"game": pgettext("game", game.label)}, 422)
    return msgspec.to_builtins(result)


def needs_approval(round_: Round, previews: Iterable[settle.Preview]) -> bool:
    """Tell whether a decision on this round needs a second person's approval.

    Pass the preview of every choice, chosen or not: refusing to move money matters as much as moving it.

    A held round's stakes count too. Previews measure the difference from a refund, so they alone would let
    one person void a round of any size whose result never came.
    """
    threshold = settings.APPROVAL_THRESHOLD
    if not round_.is_finished and cases.staked(Bet.objects.filter(round=round_)) > threshold * 100:
        return True
    return any(preview.moved > threshold for preview in previews)


def over_allowance(
    dispute: Dispute, previews: Iterable[tuple[Option, settle.Preview]], allowance: allowances.Allowance
) -> list[str]:
    """Return the keys of the choices that do not fit in what is left of the rolling day's threshold."""
    bets = Bet.objects.filter(round=dispute.round_id, player__in=allowance.by_player)
    # As in a preview's total, an open bet's change is measured from a refund.
    held = dict(bets.values_list("player").annotate(still=Sum("held", filter=Q(returned=None), default=0)))

    def fits(option: Option, preview: settle.Preview) -> bool:
        if allowances.weight(preview.moved, dispute) > allowance.left_for_proposer:
            return False
        if all(preview.moved <= allowance.left_for(player_id) for player_id in held):
            return True
        everybody = sum(total.players for total in preview.totals)
        return all(
            abs(amount - held[player.pk]) / player.currency.scale <= allowance.left_for(player.pk)
            for player, amount, *_rest in settle.preview_players(
                option.effect.round, option.effect, limit=everybody
            )
            if player.pk in held
        )

    return [option.key for option, preview in previews if not fits(option, preview)]


def basis(round_: Round) -> str:
    """Return a digest of the round's state, which changes whenever a preview of its choices would."""
    return basis_at(round_, round_.revisions.order_by("pk").values_list("pk", flat=True).last())


def basis_at(round_: Round, newest_revision_id: int | None) -> str:
    state = (
        round_.pk,
        str(round_.status),
        round_.revision_id,
        newest_revision_id,
        len(round_.dealt),
        round_.cutoff and round_.cutoff.timestamp(),
    )
    return hashlib.blake2b(repr(state).encode(), digest_size=16).hexdigest()


def _effect_of_accepting(round_: Round, revision: Revision, now: datetime) -> Revision | None:
    """Return the revision that takes effect if finance accepts this one, or None if it cannot be accepted.

    A result that only the `card` events contradict can be accepted, because those events may be wrong.
    """
    if revision.cancels or revision.outcome:
        return revision
    result = round_.read(revision.result)
    again = revisions.judge(round_, result, complete=revision.complete, origin=Origin.BY_HAND, created_at=now)
    return again if again.outcome else None
