"""Cutcard's entry points and configuration. The other packages never import this one."""

from common import deprecation

deprecation.install()
