"""A page that stays open, whose forms are sent with all the fields that a browser would send."""

from collections import defaultdict
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin

from tests.support.pages import said, text_of


@dataclass
class Form:
    attributes: dict = field(default_factory=dict)
    values: dict = field(default_factory=lambda: defaultdict(list))
    #: Each button's attributes, by its text.
    buttons: dict = field(default_factory=dict)


class Forms(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.by_id, self.current, self.control, self.text = defaultdict(Form), None, None, ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "form":
            self.current = attributes.get("id", len(self.by_id))
            self.by_id[self.current].attributes = attributes
        elif tag == "option":
            form, select = self.control
            if "selected" in attributes or not form.values[select["name"]]:
                form.values[select["name"]] = [attributes["value"]]
        elif tag in ("input", "select", "textarea", "button") and "disabled" not in attributes:
            form = self.by_id[attributes.get("form", self.current)]
            self.control, self.text = (form, attributes), ""
            ticks = attributes.get("type") in ("checkbox", "radio")
            if tag == "input" and "name" in attributes and (not ticks or "checked" in attributes):
                form.values[attributes["name"]].append(attributes.get("value", "on" if ticks else ""))

    def handle_data(self, data):
        self.text += data

    def handle_endtag(self, tag):
        if tag == "form":
            self.current = None
        elif tag == "textarea":
            form, textarea = self.control
            form.values[textarea["name"]] = [self.text.removeprefix("\n").replace("\n", "\r\n")]
        elif tag == "button":
            form, button = self.control
            form.buttons[self.text.strip()] = button


class Tab:
    """`Tab(client, url).press("Save", reason="Why.")` is the tab that follows. The first stays as it was."""

    def __init__(self, client, url, page=None):
        self.client, self.url, self.page = client, url, page or client.get(url)
        self.reads, self.says = text_of(self.page), said(self.page) if self.page.context else []
        self.forms = list(Forms(self.page.text).by_id.values())

    def form(self, button):
        return next(form for form in self.forms if button in form.buttons)

    def value(self, name):
        return next(form.values[name][0] for form in self.forms if form.values.get(name))

    def press(self, button, fields=(), /, **typed):
        """Send the button's form. A field that is given as None is left out, as a cleared box is."""
        form = self.form(button)
        pressed = form.buttons[button]
        values = form.values | dict(fields) | typed | {pressed.get("name"): pressed.get("value")}
        url = urljoin(self.url, pressed.get("formaction") or form.attributes.get("action", ""))
        url = url.partition("#")[0]
        sent = {name: value for name, value in values.items() if value is not None}
        if form.attributes.get("method") == "post":
            page = self.client.post(url, sent, follow=True)
        else:
            page = self.client.get(url, sent, follow=True)
        return Tab(self.client, page.wsgi_request.get_full_path(), page)
