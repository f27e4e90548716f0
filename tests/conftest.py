import pytest
from hypothesis import settings

from tests.support.installations import Deployment, Embedded, Installation
from tests.support.servers import INSTALL, Mosquitto, Postgres, Redis
from tests.support.vision import Camera

pytest_plugins = ["tests.support.studio", "tests.support.browser", "tests.support.casino"]

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture
def installation():
    """An empty home in which to run `cutcard ...`."""
    with Installation() as installation:
        yield installation


@pytest.fixture
def embedded():
    with Embedded() as embedded:
        yield embedded
        print(embedded.web.log)  # which pytest shows if the test failed


@pytest.fixture
def deployment():
    """Production in small, on servers of its own that a test may kill."""
    with Postgres() as postgres, Redis() as redis, Deployment(postgres, redis) as deployment:
        yield deployment
        print(deployment.web.log, deployment.worker.log, deployment.beat.log, sep="\n")


@pytest.fixture(params=["embedded", pytest.param("deployment", marks=pytest.mark.postgres)])
def running(request):
    """`embedded` in the SQLite pass, and `deployment` in the PostgreSQL pass."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def mosquitto():
    if Mosquitto.missing():
        pytest.skip(f"mosquitto not found. To install: {INSTALL}")
    with Mosquitto() as mosquitto:
        yield mosquitto


@pytest.fixture
def camera(db, clock):
    return Camera(clock)
