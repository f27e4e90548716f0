"""Strings of libraries that our pages show, and that those libraries do not translate, or not well.

Marking them here puts them in our catalogue, which Django reads before any other. Each must be spelt exactly
as its library spells it.
"""

from django.utils.translation import gettext_noop, ngettext_lazy

UNFOLD = (
    gettext_noop("Dark"),
    gettext_noop("Filters"),
    gettext_noop("Light"),
    gettext_noop("Loading more results..."),
    gettext_noop("No results matching your query"),
    gettext_noop("Select all rows"),
    gettext_noop("Select record"),
    gettext_noop("System"),
    gettext_noop("Type to search"),
    gettext_noop("Welcome back to"),
    ngettext_lazy(
        "\n                Found %(counter)s result in %(time)s seconds\n            ",
        "\n                Found %(counter)s results in %(time)s seconds\n            ",
    ),
)
DJANGO = (
    gettext_noop(" By %(filter_title)s "),
    gettext_noop("Log out"),  # Django's Chinese for it can also mean closing the account
    ngettext_lazy(
        "This password is too short. It must contain at least %d character.",
        "This password is too short. It must contain at least %d characters.",
    ),
)
