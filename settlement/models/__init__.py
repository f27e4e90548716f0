from settlement.models.accounts import Currency, Limit, Operator, OperatorKey, Player, PlayerToken, Wallet
from settlement.models.adjustments import Adjustment
from settlement.models.bets import Bet, Exposure, RefusedBet, Slip
from settlement.models.disputes import Correction, Decision, Dispute, Note
from settlement.models.ledger import Account, Cause, Entry, Tally, Transfer

__all__ = [
    "Account",
    "Adjustment",
    "Bet",
    "Cause",
    "Correction",
    "Currency",
    "Decision",
    "Dispute",
    "Entry",
    "Exposure",
    "Limit",
    "Note",
    "Operator",
    "OperatorKey",
    "Player",
    "PlayerToken",
    "RefusedBet",
    "Slip",
    "Tally",
    "Transfer",
    "Wallet",
]
