"""The dispute queue, and the page of each kind of dispute."""
