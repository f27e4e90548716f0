"""The baselines: what a capable Django team would write first, with the stack's own defaults and advice."""
