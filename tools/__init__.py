"""Programs for Cutcard's developers. They are not installed with it."""
