import pytest

from settlement.models import Operator, OperatorKey
from tests.support.api import Api


@pytest.fixture
def make_operator(db, clock):
    def make(name):
        return Api(OperatorKey.issue(operator=Operator.objects.get_or_create(name=name)[0], now=clock()))

    return make


@pytest.fixture
def operator(make_operator):
    """Alice's and Bob's."""
    return make_operator("Casino")


@pytest.fixture
def rival(make_operator):
    return make_operator("Rival")
