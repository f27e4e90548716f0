"""The code in the manual's pages, for tests to run as it is written."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (DOCS / page).read_text())


def program(page):
    [only] = blocks(page, "python")
    return only
