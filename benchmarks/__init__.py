"""Benchmarks that compare Cutcard with what a team would otherwise build. See docs/performance.md."""
