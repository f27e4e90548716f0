"""Money: operators, players, bets, the ledger, settling, disputes and reports."""

from common import deprecation

deprecation.install()
