"""A source's field mapping: its form, its preview, and reprocessing."""
