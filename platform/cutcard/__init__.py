"""Every way into Cutcard, and the wiring. Nothing imports this package."""

from common import deprecation

deprecation.install()
