from typing import Any

from django.http import HttpRequest

from cutcard.backoffice import navigation
from cutcard.backoffice.navigation import Link

SECTIONS: dict[str, list[Link]] = {
    "": [Link("Home", "home", "index", "settlement.view_tally")],
}


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    return navigation.sidebar(request, SECTIONS)
