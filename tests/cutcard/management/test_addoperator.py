import pytest
from django.core.management import CommandError, call_command

from settlement.models import Operator, OperatorKey


def test_it_prints_only_the_key(db, capsys):
    call_command("addoperator", " Casino ")
    key = OperatorKey.objects.get(digest=OperatorKey.digest_of(capsys.readouterr().out.strip()))
    assert key.operator.name == "Casino"


@pytest.mark.parametrize(
    ("name", "message"), [("Casino", "already exists"), (" ", "cannot be blank"), ("x" * 129, "at most 128")]
)
def test_bad_input_is_named_and_adds_nothing(db, name, message):
    call_command("addoperator", "Casino")
    with pytest.raises(CommandError, match=message):
        call_command("addoperator", name)
    assert Operator.objects.count() == 1
