"""Blackjack as a camera reports it: the message, the outcome and the check of what the dealer paid."""
