"""What REDIS_URL and the rest of the environment mean to Celery."""

from types import SimpleNamespace

import pytest
from celery import Celery
from django.core.exceptions import ImproperlyConfigured
from redis import ConnectionPool

from tests.release.contracts import read_settings


@pytest.fixture
def settings_with(monkeypatch):
    def read(**variables):
        for name, value in {"DATABASE_URL": "postgres://127.0.0.1/unused", **variables}.items():
            monkeypatch.setenv(name, value)
        return SimpleNamespace(**read_settings())

    return read


def celery_connection(settings):
    app = Celery(set_as_current=False, fixups=[])
    app.config_from_object(settings, namespace="CELERY")
    return app.connection_for_write()


@pytest.mark.parametrize(
    "url",
    [
        "redis://cache",
        "redis://cache:7000/",
        "redis://[::1]/3",
        "redis://cache/1?db=2",
        "redis://:p%40ss%2F%25@cache/0",
        "redis://:semi;colon+@cache/0",
        "redis://cut%3Acard:secret@cache/0",
        "redis://cache/0?username=cutcard&password=secret",
    ],
)
def test_celery_reaches_the_redis_that_redis_py_does(settings_with, url):
    ours = ConnectionPool.from_url(url).make_connection()
    celerys = celery_connection(settings_with(REDIS_URL=url))
    assert (celerys.hostname, celerys.port, celerys.virtual_host) == (ours.host, ours.port, str(ours.db))
    assert (celerys.userid, celerys.password) == (ours.username, ours.password)


def test_a_timeout_in_the_url_reaches_celery(settings_with):
    celerys = celery_connection(settings_with(REDIS_URL="redis://cache?socket_timeout=9"))
    assert celerys.transport_options["socket_timeout"] == 9


@pytest.mark.parametrize(
    "url",
    ["redis://cache?sockettimeout=1", "redis://cache?ssl_ca_certs=ca", "rediss://cache?ssl_cert_reqs=yes"],
)
def test_an_option_that_could_never_connect_stops_the_start(settings_with, url):
    with pytest.raises(ImproperlyConfigured, match="REDIS_URL has an option"):
        settings_with(REDIS_URL=url)
