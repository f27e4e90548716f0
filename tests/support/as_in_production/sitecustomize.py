"""Hides packages that only the development tools bring.

Django REST framework, httpx and Unfold import them if they can, which slows the start of every process.
"""

import sys

sys.modules.update(dict.fromkeys(["djmoney", "pygments", "requests", "rich"]))
