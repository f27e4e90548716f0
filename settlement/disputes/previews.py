"""What a choice would do to players' money, in total and wallet by wallet."""

from dataclasses import dataclass, replace
from typing import Self

from rounds.models import Round
from settlement import settle
from settlement.disputes.choices import Choice, Option
from settlement.settle import PlayerChange, Preview


@dataclass(frozen=True)
class ChoicePreview:
    option: Option
    preview: Preview
    #: Only some of the players: those who would be left in debt first, then the largest changes.
    players: list[PlayerChange]

    @property
    def cards(self) -> dict[str, str]:
        effect = self.option.effect
        return {} if effect.cancels else effect.round.rulebook.cards(effect.round.read(effect.outcome))

    @property
    def player_count(self) -> int:
        return sum(total.players for total in self.preview.totals)

    @property
    def takes_back(self) -> bool:
        return any(total.taken_back for total in self.preview.totals)

    def without_clawback(self) -> Self:
        """Return the preview of the same choice without clawback.

        Every net loss becomes goodwill and nothing else changes, so the bets need not be read again.
        """
        totals = [
            total._replace(
                to_wallets=total.to_wallets + total.taken_back,
                goodwill=total.goodwill + total.taken_back,
                overdrawn_wallets=0,
                taken_back=0,
                unseen_wallets=0,
            )
            for total in self.preview.totals
        ]
        players = [
            PlayerChange(each.player, 0, -each.amount, each.balance_after - each.amount)
            if each.amount < 0
            else each
            for each in self.players
        ]
        return replace(self, preview=Preview(totals), players=players)


def for_choice(round_: Round, option: Option, *, players: int) -> ChoicePreview:
    if option.choice == Choice.KEEP:
        return ChoicePreview(option, Preview([]), [])
    return ChoicePreview(
        option,
        settle.preview(round_, option.effect),
        settle.preview_players(round_, option.effect, limit=players) if players else [],
    )
