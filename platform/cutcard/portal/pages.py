"""The back office's pages that the portal mounts. Each narrows itself to `operator_of(request)`."""

from django.db.models import Model

from cutcard.backoffice.finance.bets import BetAdmin, RefusedBetAdmin
from cutcard.backoffice.finance.ledger import EntryAdmin
from cutcard.backoffice.finance.monthly_statements.pages import MonthlyStatementAdmin
from cutcard.backoffice.finance.players import PlayerAdmin
from cutcard.backoffice.finance.wallet_calls import WalletCallAdmin
from cutcard.backoffice.kit.model_admin import BackOfficeAdmin
from cutcard.portal.rounds import RoundPages
from rounds.models import Round
from settlement.models import Bet, Entry, MonthlyStatement, Player, RefusedBet, WalletCall


def without_actions(model_admin: type[BackOfficeAdmin]) -> type[BackOfficeAdmin]:
    """Keep a model's list and its page for a row, so that an action added for staff gets no URL here."""
    return type(model_admin.__name__, (model_admin,), {"views": (), "row_views": (), "actions": ()})


MODELS: dict[type[Model], type[BackOfficeAdmin]] = {
    Player: without_actions(PlayerAdmin),
    Bet: without_actions(BetAdmin),
    RefusedBet: without_actions(RefusedBetAdmin),
    Entry: without_actions(EntryAdmin),
    WalletCall: without_actions(WalletCallAdmin),
    Round: without_actions(RoundPages),
    MonthlyStatement: without_actions(MonthlyStatementAdmin),
}
#: The others name staff or sources, or compare operators.
REPORTS = ("revenue", "revenue/tables", "balances", "balances/debts", "wins")
