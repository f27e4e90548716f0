"""Finds the English that a person would read in some HTML."""

import re
from html.parser import HTMLParser

from django.template.base import Lexer, TokenType

#: Names that are the same in every language, those of a command and a field among them.
UNTRANSLATED = {"Cutcard", "Webhook", "cutcard", "id", "mqtt", "mqtts"}
NOT_PROSE = {"code", "kbd", "pre", "samp", "script", "style"}
READ_ATTRIBUTES = {"alt", "aria-label", "data-confirm", "placeholder", "title"}
VOID = {"br", "col", "hr", "img", "input", "link", "meta", "wbr"}


class _Prose(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.skipping = [], []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        is_icon = "material-symbols" in (attributes.get("class") or "")
        if self.skipping or tag in NOT_PROSE or attributes.get("translate") == "no":
            self.skipping += [tag] * (tag not in VOID)
        else:
            self.texts += [value for name, value in attrs if value and name in READ_ATTRIBUTES]
            self.skipping += [tag] * is_icon

    def handle_endtag(self, tag):
        if self.skipping[-1:] == [tag]:
            self.skipping.pop()

    def handle_data(self, data):
        if not self.skipping:
            self.texts.append(data)


def english_in(html):
    """The English words. A code in capitals is not one, nor is an id or an address."""
    pieces = re.findall(r"[\w{](?:[\w@/.:{}=-]*\w)?", " ".join(_Prose(html).texts), re.ASCII)
    words = {piece for piece in pieces if re.fullmatch("[A-Za-z][a-z]+(-[a-z]+)*", piece)}
    return {word for word in words - UNTRANSLATED if not re.fullmatch("[a-f]{8,}", word)}


def bare_text(template):
    """A template's own HTML, without its tags, its variables or what is marked for translation."""
    parts, is_marked = [], False
    for token in Lexer(template).tokenize():
        if token.token_type == TokenType.BLOCK and re.match("(end)?(blocktranslate|comment)", token.contents):
            is_marked = not token.contents.startswith("end")
        parts.append(token.contents if token.token_type == TokenType.TEXT and not is_marked else " ")
    return "".join(parts)
