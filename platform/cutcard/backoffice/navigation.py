"""The sidebar. A link shows only to those who hold its permission, and a section only if it has links."""

from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import reverse


class Link(NamedTuple):
    title: str
    icon: str  # a Material Symbol
    url_name: str
    permission: str


SECTIONS: dict[str, list[Link]] = {
    "Floor": [
        Link("Board", "space_dashboard", "index", "tables.view_table"),
    ],
    "Finance": [],
    "Reports": [],
    "Set-up": [],
    "Oversight": [],
}


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    sections = {
        title: {
            reverse(f"admin:{link.url_name}"): link
            for link in links
            if request.user.has_perm(link.permission)
        }
        for title, links in SECTIONS.items()
    }
    around = [url for links in sections.values() for url in links if request.path.startswith(url)]
    here = max(around, key=len, default=None)
    if here == reverse("admin:index") != request.path:
        here = None
    return [
        {
            "title": title,
            "items": [
                {"title": link.title, "icon": link.icon, "link": url, "active": url == here}
                for url, link in links.items()
            ],
        }
        for title, links in sections.items()
        if links
    ]
