import jwt
import pytest
from django.test import Client

from rounds import binding
from tests.support.api import client_with, problem

HOST = "https://video.example"
WHEP, HLS = f"{HOST}/floor/B001/whep", f"{HOST}:443/floor/B001/index.m3u8?cdn=1"


def streams(*urls, auth="token"):
    return [{"protocol": "hls" if ".m3u8" in url else "whep", "auth": auth, "url": url} for url in urls]


def ask(bettor, studio, url):
    return bettor.api.post(f"tables/{studio.name}/video-tokens", {"url": url})


def checked_by(studio, response):
    """Return a token's claims, as the studio's media server would check and read them."""
    path = client_with(studio.token).get("/ingest/v1/video").json()["jwksPath"]
    [key] = Client().get(path).json()["keys"]
    assert "d" not in key
    return jwt.decode(response.json()["token"], jwt.PyJWK(key), audience=HOST, options={"verify_exp": False})


def test_a_token_reads_one_stream_for_a_short_while_and_names_nobody(studio, alice, bob, clock):
    studio.info(video=streams(WHEP, HLS))

    answers = [ask(alice, studio, WHEP), ask(alice, studio, HLS), ask(bob, studio, WHEP)]

    whep, hls, bobs = (checked_by(studio, answer) for answer in answers)
    assert whep == {
        "aud": HOST,
        "sub": hls["sub"],
        "exp": int(clock().timestamp()) + 60,
        "stream": WHEP,
        "mediamtx_permissions": [{"action": "read", "path": "floor/B001"}],
    }
    assert (hls["exp"] - whep["exp"], hls["mediamtx_permissions"]) == (540, whep["mediamtx_permissions"])
    assert (len(whep["sub"]), whep["sub"] != bobs["sub"]) == (32, True)
    assert [answer.json()["life_seconds"] for answer in answers] == [60, 600, 60]


def test_only_a_listed_stream_at_one_of_the_players_tables_has_tokens(studio, make_studio, alice):
    private = make_studio(table="VIP", bind=False)
    binding.bind(private.source_table, code="VIP", private=True, act=studio.act())
    private.info(video=streams(WHEP))
    studio.info(video=[*streams(HLS, auth="referer"), *streams("javascript:1", "https://*/a/whep")])

    assert problem(ask(alice, private, WHEP)) == (404, "NOT_FOUND")
    for url in (WHEP, HLS, "javascript:1", "https://*/a/whep"):
        assert problem(ask(alice, studio, url)) == (404, "NOT_FOUND")


def test_a_studio_that_lists_anothers_stream_gets_tokens_that_do_not_open_it(studio, make_studio, alice):
    copier = make_studio(table="C001")
    copier.info(video=streams(WHEP))

    with pytest.raises(jwt.InvalidSignatureError):
        checked_by(studio, ask(alice, copier, WHEP))


def test_a_path_that_mediamtx_could_read_as_many_is_given_no_permission(studio, alice):
    paths = ["/whep", "//whep", "/~.*/whep", "/%7E.*/whep", "/a/../whep", "/a.m3u8", "?/a/whep", "/a/whip"]
    studio.info(video=streams(*(HOST + path for path in paths)))

    for path in paths:
        assert checked_by(studio, ask(alice, studio, HOST + path))["mediamtx_permissions"] == [], path
