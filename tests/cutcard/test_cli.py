import pytest

from cutcard.cli import role


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("odds --json", "standalone"),
        ("serve --help", "standalone"),
        ("--version", "standalone"),
        ("check log.jsonl", "standalone"),
        ("check --json -", "standalone"),
        ("check --set margin_ms=5 log.jsonl", "standalone"),
        ("check", "command"),
        ("check --deploy --fail-level WARNING", "command"),
        ("check --database default -t models", "command"),
        ("serve --port 1", "web"),
        ("demo", "demo"),
    ],
)
def test_each_command_gets_only_what_it_needs(line, expected):
    command, *arguments = line.split()
    assert role(command, arguments) == expected
