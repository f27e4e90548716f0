"""Hides packages that only the development tools bring.

Django REST framework and httpx import them if they can, which slows the start of every process.
"""

import sys

sys.modules.update(dict.fromkeys(["pygments", "requests", "rich"]))
