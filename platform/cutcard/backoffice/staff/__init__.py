"""Signing in, staff accounts, roles and the staff log."""
