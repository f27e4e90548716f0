"""Cutcard beside what a team would otherwise build. docs/performance.md gives the method."""
