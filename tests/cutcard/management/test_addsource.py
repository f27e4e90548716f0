import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from tables import sources
from tables.models import Source


def test_it_prints_only_a_token_that_works(db, capsys):
    call_command("addsource", " Manila ", "--trust", "guarded")
    source = sources.authenticate(capsys.readouterr().out.strip(), timezone.now())
    assert (source.name, source.trust) == ("Manila", "guarded")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Manila "], "already"),
        (["MANILA"], "already"),
        ([" "], "cannot be blank"),
        (["x" * 129], "at most 128"),
        (["Riga", "--trust", "blind"], "invalid choice"),
    ],
)
def test_bad_input_is_named_and_adds_nothing(db, arguments, message):
    call_command("addsource", "Manila")
    with pytest.raises(CommandError, match=message):
        call_command("addsource", *arguments)
    assert Source.objects.count() == 1
