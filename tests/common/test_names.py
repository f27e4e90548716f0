import pytest
from django.core.exceptions import ValidationError

from common import names
from settlement.models import Operator

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "typed",
    ["Café Royal", "CAFÉ ROYAL", "Cafe\u0301 Royal", "Café  Royal", "Café\xa0Royal", "Ca\u200bfé \uff32oyal"],
)
def test_a_name_that_reads_the_same_is_refused(typed):
    Operator.objects.create(name="Café Royal")

    with pytest.raises(ValidationError) as refused:
        names.require_distinct(Operator(name=typed), "name")

    assert refused.value.message_dict == {"name": ["The operator “Café Royal” already exists."]}


def test_a_stored_pair_keeps_its_names_but_cannot_take_a_third_spelling():
    Operator.objects.create(name="Lotus")
    second = Operator.objects.create(name="lotus")
    names.require_distinct(second, "name")

    second.name = "LOTUS"
    with pytest.raises(ValidationError):
        names.require_distinct(second, "name")


def test_a_row_may_change_the_case_of_its_own_name():
    operator = Operator.objects.create(name="lotus")
    operator.name = "Lotus"
    names.require_distinct(operator, "name")

    with pytest.raises(ValidationError):
        names.require_distinct(Operator(name="Lotus"), "name")
