"""What the back office's pages are built from."""
