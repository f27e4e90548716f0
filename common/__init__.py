"""Helpers that every layer uses. Nothing here has a model, or imports the rest of Cutcard."""
