"""A person chooses a language, and it changes only what they read."""

from django.conf import settings
from django.test import Client

from cutcard.backoffice.kit.model_admin import url_of
from tables.models import Source
from tests.support.tabs import Tab


def test_the_choice_outranks_the_browser_keeps_the_page_and_is_each_sites_own(db):
    browser = Client(headers={"Accept-Language": "zh-CN,zh;q=0.9"})
    chinese = Tab(browser, "/admin/login/?next=/admin/close/&language=zh-hans")
    assert '<html lang="zh-hans"' in chinese.page.text

    english = chinese.press("English")

    assert english.url == "/admin/login/?next=%2Fadmin%2Fclose%2F"
    assert '<html lang="en"' in english.page.text
    assert browser.cookies[settings.LANGUAGE_COOKIE_NAME]["max-age"] == 365 * 24 * 60 * 60
    portal = Tab(browser, "/operator/login/")
    assert '<html lang="zh-hans"' in portal.page.text
    portal.press("简体中文")
    assert '<html lang="en"' in browser.get("/admin/login/").text
    assert browser.post("/admin/language/", {"language": "en", "next": "//elsewhere.example/"}).url == "/"


def test_an_open_form_is_checked_in_its_own_language_after_another_tab_chose_chinese(studio, staff_client):
    client = staff_client("superuser")
    old, trust = (Tab(client, url_of(studio.source, view)) for view in ("issue_token", "trust"))
    chinese = old.press("简体中文")
    chinese.press(str(chinese.page.context["button"]), hours=0, reason="泄露")

    refused = old.press(str(old.page.context["button"]), hours=0, reason="Leaked.")
    trust.press("Save", trust="trusted", reason="A good year.")

    assert "Live tokens: was" in refused.reads
    assert Source.objects.get().trust == "trusted"
    log = Tab(client, "/admin/tables/staffaction/?action__icontains=修改来源").reads
    assert "信任等级 人工 可信" in log
    assert "泄露" not in log
