"""A simulated studio: what its tables deal, and the link that sends it."""
