"""The back office: every page that staff use."""
