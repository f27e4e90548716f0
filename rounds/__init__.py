"""What happened at the tables: the feed, the rules, rounds and their revisions."""

from common import deprecation

deprecation.install()
