"""Large wins, from the ledger. The tallies are used to choose which rounds to read."""

from django.db.models import BigIntegerField, Case, F, Q, When
from django.db.models.functions import Abs
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from rounds.games import GAMES
from settlement.models import Account, Cause, Entry
from settlement.reports import charts
from settlement.reports.sheet import Scope, Sheet, columns

ABOUT = gettext_lazy(
    "Single bets that won at least this much, net of their stake. A correction as large, either way, "
    "is a line of its own on the day that it was made."
)


def large(scope: Scope) -> Sheet:
    rounds = scope.tallies().filter(Q(top_win__gte=scope.floor) | Q(is_correction=True)).values("round")
    gain = Case(
        When(cause=Cause.PAYOUT, then=F("amount") - F("bet__held")),
        When(to_account=Account.WALLET, then=F("amount")),
        default=-F("amount"),
        output_field=BigIntegerField(),
    )
    entries = list(
        Entry.objects.filter(scope.covers("created_at"), round__in=rounds, currency=scope.currency)
        .filter(scope.counts("player__operator"))
        .annotate(gain=gain)
        .filter(
            Q(cause=Cause.PAYOUT, gain__gte=scope.floor) | Q(cause=Cause.CORRECTION, amount__gte=scope.floor)
        )
        .select_related("bet")
        .prefetch_related("player", "round")
        .order_by(Abs("gain").desc(), "pk")[: scope.limit]
    )
    wins = [entry for entry in entries if entry.gain > 0]
    return Sheet(
        columns=columns(
            words=[_("Time"), _("Player"), _("Round"), _("Spot"), _("Kind")],
            figures=[_("Bet"), _("Stake"), pgettext("amount", "Won")],
        ),
        rows=[
            [
                *(
                    entry.created_at,
                    entry.player,
                    round_,
                    pgettext("game", GAMES[round_.game].spots[bet.spot].label),
                ),
                pgettext("kind of gain", "Win") if entry.cause == Cause.PAYOUT else _("Correction"),
                *(bet, scope.money(bet.stake), scope.money(entry.gain)),
            ]
            for entry in entries
            if (bet := entry.bet) and (round_ := entry.round)
        ],
        headline={
            _("Largest win"): scope.money(wins[0].gain) if wins else None,
            _("Won by"): wins[0].player if wins else None,
        },
        chart=charts.amounts(
            pgettext("amount", "Wins"),
            ((entry.player, scope.currency.to_major_units(entry.gain)) for entry in wins),
            unit=scope.currency.code,
        ),
        nothing=_("No bet won as much"),
    )
