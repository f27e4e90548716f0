"""Sources, tables, trust, clocks, incidents and the staff log."""

from common import deprecation

deprecation.install()
