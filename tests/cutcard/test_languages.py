"""Which language a request gets, and that nothing escapes translation. `make lint` checks the catalogues."""

from datetime import date
from decimal import Decimal

from babel.messages import Message
from django.utils import translation

from common import formats
from tests.support.english import bare_text, english_in
from tools import extraction, messages


def test_a_page_is_in_the_chosen_language_or_else_the_browsers(db, client):
    def language(accepted, address="/admin/login/"):
        response = client.get(address, headers={"Accept-Language": accepted})
        assert f'lang="{response["Content-Language"]}"' in response.text
        return response["Content-Language"]

    for accepted in ("zh-CN,zh;q=0.9,en;q=0.8", "zh", "ZH-hans-SG", "fr,zh-CN;q=0.5"):
        assert language(accepted) == "zh-hans"
    for accepted in ("", "fr", "en-GB,zh;q=0.9", "\x00;;"):
        assert language(accepted) == "en"
    assert language("en", "/admin/login/?language=zh-hans") == "zh-hans"
    client.cookies["django_language"] = "en"
    assert language("zh-CN") == language("zh-CN", "/admin/login/?language=xx") == "en"


def test_the_api_answers_in_english_even_after_a_page_in_chinese(alice, client):
    client.get("/admin/login/", headers={"Accept-Language": "zh-CN"})
    assert translation.get_language() == "en"

    headers = {"Authorization": f"Bearer {alice.token}"}
    english, chinese = (
        client.delete("/api/v1/tables", headers=headers | {"Accept-Language": each}) for each in ("en", "zh")
    )
    assert chinese.json() == english.json()
    assert english.json()["detail"].isascii()


def test_numbers_and_dates_follow_the_language():
    def shown(language):
        with translation.override(language):
            return formats.number(Decimal("-1234567.50")), formats.day(date(2031, 3, 9))

    assert shown("en") == shown(None) == ("-1,234,567.50", "2031-03-09")
    assert shown("zh-hans") == ("-1,234,567.50", "2031年3月9日")
    assert shown("de")[0] == "-1.234.567,50"
    assert formats.number(Decimal("92233720368.54775807")) == "92,233,720,368.54775807"
    assert formats.number(10**30) == "1" + ",000" * 10


def test_no_template_has_text_outside_a_translation_tag():
    assert english_in(bare_text('<p title="Hint">{% translate "Yes" %} or {{ no }}<code>x_y</code>')) == {
        "Hint",
        "or",
    }
    # The API's reference is for engineers, and is in English like the API.
    templates = [path for path in extraction.source_files(".html") if path.parent.name != "api"]
    found = {str(path): english_in(bare_text(path.read_text())) for path in templates}
    assert len(found) > 100
    assert {path: words for path, words in found.items() if words} == {}


def test_a_marked_string_is_found_wherever_it_is():
    source = """
        f"{_('in an f-string')}"; Phrase("code", "in two " "parts"); Spot(game_term("Tie"), 8)
        _("outer %(a)s", { a: pgettext("verb", "inner") }); `${ngettext("one", "many", n)}`
        pgettext("game", label); other_("unmarked")
    """
    assert list(extraction.strings_in(source)) == [
        (None, "in an f-string"),
        (None, "in two parts"),
        ("game", "Tie"),
        (None, "outer %(a)s"),
        ("verb", "inner"),
        (None, ("one", "many")),
    ]


def test_a_missing_or_broken_translation_is_a_fault():
    def fault(translated, **options):
        return messages.fault(Message("<b>%(n)s</b> of {total}", translated, **options))

    assert fault("{total} 中的 <b>%(n)s</b>") is None
    assert fault("") == fault("<b>%(n)s</b> {total}", flags=["fuzzy"]) == "is not translated"
    for broken in ("<b>%(m)s</b> {total}", "<b>%(n)s</b>", "%(n)s {total}", "<b>%(n)s</b> {total} 5%"):
        assert fault(broken) == "has other placeholders or tags than the English"
    quoted = '"<b>%(n)s</b>" {total}'
    assert fault(quoted, locations=[("a.py", 0)]) is None
    assert "quotation mark" in fault(quoted, locations=[("a.html", 0)])
