"""The REST API for players and operators."""
