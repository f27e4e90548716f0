"""A simulated studio: what its tables deal, and the client that sends it to the feed."""
