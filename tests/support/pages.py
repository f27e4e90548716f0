"""Reading the back office's pages and files as a person would."""

import csv
import html
import io
import re

from django.utils.html import strip_tags


def text_of(response):
    assert response.status_code == 200, response.status_code
    return " ".join(html.unescape(strip_tags(response.text.replace("<", " <"))).split())


def said(response):
    """Return the messages that a page shows after a redirect."""
    return [str(message) for message in response.context["messages"]]


def hidden(response, name):
    return re.search(rf'name="{name}" value="([^"]*)"', response.text)[1]


def rows_of(response):
    """A CSV's rows, the header first."""
    assert response["Content-Type"] == "text/csv; charset=utf-8"
    return list(csv.reader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))
