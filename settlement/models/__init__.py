from settlement.models.accounts import Limit, Player, PlayerToken, PlaySession, Wallet
from settlement.models.adjustments import Adjustment
from settlement.models.audit import AuditCheckpoint
from settlement.models.bets import Bet, BetChange, Exposure, RefusedBet, Slip
from settlement.models.closings import Closing
from settlement.models.currencies import Currency
from settlement.models.disputes import Correction, Decision, Dispute, Note
from settlement.models.ledger import Account, Cause, Entry, PlayerCorrection, Tally, Transfer
from settlement.models.monthly_statements import ExchangeRate, MonthlyStatement
from settlement.models.operators import LimitSet, NetDeposits, Operator, OperatorKey, PortalLogin
from settlement.models.wallet_calls import Outcome, ReportedBalance, WalletCall, WalletTry

__all__ = [
    "Account",
    "Adjustment",
    "AuditCheckpoint",
    "Bet",
    "BetChange",
    "Cause",
    "Closing",
    "Correction",
    "Currency",
    "Decision",
    "Dispute",
    "Entry",
    "ExchangeRate",
    "Exposure",
    "Limit",
    "LimitSet",
    "MonthlyStatement",
    "NetDeposits",
    "Note",
    "Operator",
    "OperatorKey",
    "Outcome",
    "PlaySession",
    "Player",
    "PlayerCorrection",
    "PlayerToken",
    "PortalLogin",
    "RefusedBet",
    "ReportedBalance",
    "Slip",
    "Tally",
    "Transfer",
    "Wallet",
    "WalletCall",
    "WalletTry",
]
