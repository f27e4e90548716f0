from django.test import Client

from rounds import binding
from settlement import launches
from settlement.models import Operator


def streams(*urls, protocol="whep"):
    return [{"protocol": protocol, "auth": "none", "url": url} for url in urls]


def opened(operator=None, **query):
    """Return the origins in the table page's policy, by directive."""
    page = Client().get("/play/", query | ({"site": launches.site_of(operator.pk)} if operator else {}))
    assert (page["Referrer-Policy"], len(page["Content-Security-Policy"]) < 2000) == ("strict-origin", True)
    rules = [rule.split() for rule in page["Content-Security-Policy"].split(";")]
    found = {name: {each for each in rest if each[0] != "'" and each != "data:"} for name, *rest in rules}
    return {name: origins for name, origins in found.items() if origins}


def test_the_policy_opens_to_the_operators_own_streams_and_photos_and_nothing_else(studio, make_studio):
    video = [
        *streams("HTTPS://Whep.example:443/a/whep", "http://10.0.0.1:8889/a/whep"),
        *streams("https://hls.example?a.m3u8", protocol="hls"),
        *streams("https://flv.example/a.flv", protocol="flv"),
    ]
    studio.info(video=video, dealer={"id": "1", "name": "Ana", "photoUrl": "https://photos.example/a.png"})
    vip = make_studio(table="VIP", bind=False)
    binding.bind(vip.source_table, code="VIP", private=True, act=studio.act())
    bad = ["*", "*.example", "a.example:*", "a;script-src b", "a,b", "a\n", "me@a.example", "a" * 200]
    vip.info(video=streams("https://vip.example/a/whep"))
    make_studio(table="BAD").info(video=streams(*(f"https://{host}/a/whep" for host in bad)))

    public = {
        "connect-src": {"https://whep.example", "http://10.0.0.1:8889"},
        "media-src": {"https://hls.example"},
        "img-src": {"https://photos.example"},
    }
    assert opened(Operator.objects.create(name="All"), media="VIP") == opened(media="VIP") == public
    only_vip = Operator.objects.create(name="Few", all_tables=False, tables=["VIP"])
    assert opened(only_vip) == {"connect-src": {"https://vip.example"}}


def test_too_many_origins_cannot_crowd_out_the_table_that_the_page_asks_for(studio, make_studio):
    studio.info(video=streams("https://the-last-table.example/a/whep"))
    for table in ("A1", "A2"):
        make_studio(table=table).info(video=streams(*(f"https://{table}{n}{'x' * 100}/" for n in range(8))))

    assert "https://the-last-table.example" not in opened()["connect-src"]
    assert "https://the-last-table.example" in opened(media=studio.name)["connect-src"]
