"""Finance's pages: disputes, players, bets, the ledger, operators and reports."""
