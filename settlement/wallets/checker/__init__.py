"""`cutcard checkwallet`: tests an operator's wallet against the rules, and leaves its balance as it was."""
