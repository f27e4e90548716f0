"""Launching the table page, and who may frame it."""

from urllib.parse import parse_qsl, urlsplit

from django.conf import settings
from django.test import Client

from settlement import operator_settings
from settlement.models import Operator, Player, PlayerToken
from tests.support.api import Api, problem

MEI = {"external_id": "mei", "currency": "FUN"}


def launch(operator, **fields):
    response = operator.post("operator/launch", MEI | fields)
    assert response.status_code == 201, response.content
    return response.json()


def query(url):
    return dict(parse_qsl(urlsplit(url).query))


def configure(studio, name, **changes):
    operator_settings.configure(Operator.objects.get(name=name), changes, act=studio.act())


def test_a_launch_adds_the_player_once_and_keeps_the_token_in_the_fragment(studio, operator, settings):
    code, back = studio.source_table.table.code, "HTTPS://casino.example/live?a=1&b=游戏#top"
    first = launch(operator, table=code, return_url=back, session="s-1")
    second = launch(operator, cashier_url="http://localhost:8080")

    site = query(first["url"])["site"]
    assert first["url"] == f"http://testserver/play/?site={site}#token={first['token']}&table={code}"
    assert (Player.objects.count(), PlayerToken.objects.earliest("pk").session) == (1, "s-1")
    sessions = [Api(each["token"]).read("me/session") for each in (first, second)]
    assert [(each["site"], each["return_url"], each["cashier_url"]) for each in sessions] == [
        (site, back, None),
        (site, None, "http://localhost:8080"),
    ]

    for tag in ("zh", "zh-CN", "zh-Hans-CN", "ZH-hans", "zh_CN"):
        assert query(launch(operator, language=tag)["url"])["language"] == "zh-hans", tag
    for tag in ("en-GB", "fr", "zhx", "", "../../x"):
        assert query(launch(operator, language=tag)["url"])["language"] == "en", tag

    settings.PUBLIC_URL = "https://play.example"
    assert launch(operator)["url"].startswith("https://play.example/play/?site=")


def test_a_refused_launch_adds_nobody(studio, operator):
    for fields in [
        *({"return_url": url} for url in ("javascript:alert(1)//https://a", "//a.example", "https://", "")),
        *({"return_url": url} for url in ("http://[", "https://a.example:x/", "https://a.example@b.example")),
        *({"cashier_url": url} for url in ("data:text/html,x", "https://a.example/\n", "ftp://a.example")),
        *({"reality_check_minutes": minutes} for minutes in (0, 1441, 1.5)),
        {"reality_check": 30},
        {"currency": "XYZ"},
        {"table": "\0"},
    ]:
        assert problem(operator.post("operator/launch", MEI | fields)) == (400, "INVALID_REQUEST"), fields

    configure(studio, "Casino", tables="none")
    hidden, unknown = (
        operator.post("operator/launch", MEI | {"table": code})
        for code in (studio.source_table.table.code, "nowhere")
    )
    assert (problem(hidden), hidden.content) == ((404, "NOT_FOUND"), unknown.content)
    configure(studio, "Casino", status="suspended")
    assert problem(operator.post("operator/launch", MEI)) == (403, "OPERATOR_SUSPENDED")
    assert not Player.objects.exists()


def test_only_the_operators_own_origins_may_frame_its_page(studio, operator, rival):
    def framers(url):
        response = Client().get(url)
        policy = dict(each.split(" ", 1) for each in response["Content-Security-Policy"].split("; "))
        return sorted(policy["frame-ancestors"].split()), response.get("X-Frame-Options")

    nobody = (["'none'"], "DENY")
    url = launch(operator)["url"]
    assert framers(url) == nobody
    configure(studio, "Casino", origins="https://a.example http://b.example:8080")
    configure(studio, "Rival", origins="https://rival.example")

    assert framers(url) == (["http://b.example:8080", "https://a.example"], None)
    assert framers(launch(rival)["url"]) == (["https://rival.example"], None)
    rivals_id, signature = Operator.objects.get(name="Rival").pk, query(url)["site"].partition(".")[2]
    for site in ("", rivals_id, f"{rivals_id}.{signature}", "%00"):
        assert framers(f"/play/?site={site}") == nobody


def test_the_page_speaks_the_launchs_language_else_the_browsers_and_never_the_back_offices(operator):
    def language(url, browser, cookie):
        client = Client(headers={"Accept-Language": browser})
        client.cookies[settings.LANGUAGE_COOKIE_NAME] = cookie
        response = client.get(url)
        assert not response.cookies
        return response["Content-Language"]

    assert language(launch(operator, language="zh")["url"], "en", "en") == "zh-hans"
    assert language(launch(operator, language="fr")["url"], "zh-CN", "zh-hans") == "en"
    assert language(launch(operator)["url"], "zh-CN", "en") == "zh-hans"
    assert language("/play/", "en", "zh-hans") == "en"
