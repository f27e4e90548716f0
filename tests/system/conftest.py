"""Real processes for a test. `postgres` and `redis_server`, which tests share, are in tests/conftest.py."""

from contextlib import contextmanager

import pytest

from tests.support import migrated
from tests.support.installations import Deployment, Embedded, QuickInstallation
from tests.support.servers import INSTALL, Mosquitto, Redis


@pytest.fixture
def installation():
    """An empty home in which to run `cutcard ...`."""
    with QuickInstallation() as installation:
        yield installation


@pytest.fixture
def embedded():
    embedded = Embedded()
    migrated.copy_sqlite(embedded.home)
    with embedded:
        yield embedded
        print(embedded.web.log)  # which pytest shows if the test failed


@contextmanager
def deployed(postgres, redis):
    with Deployment(postgres, redis, template=migrated.TEMPLATE) as deployment:
        yield deployment
        print(deployment.web.log, deployment.worker.log, deployment.beat.log, sep="\n")


@pytest.fixture
def deployment(postgres, redis_server):
    """Production in small, on the shared servers."""
    redis_server.flush()
    with deployed(postgres, redis_server) as deployment:
        yield deployment


@pytest.fixture
def killable_deployment():
    """Production in small, on servers of its own that a test may stop, freeze or kill."""
    with migrated.postgres() as postgres, Redis() as redis, deployed(postgres, redis) as deployment:
        yield deployment


@pytest.fixture(params=["embedded", pytest.param("deployment", marks=pytest.mark.postgres)])
def running(request):
    """Runs the test twice: on `embedded`, and on `deployment`."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def mosquitto():
    if Mosquitto.missing():
        pytest.skip(f"mosquitto not found. To install: {INSTALL}")
    with Mosquitto() as mosquitto:
        yield mosquitto
