import json

import pytest

from common.json_files import BadDocument, documents

A, B, C = {"n": 1, "cards": ["AS"]}, {"n": 2, "name": "Zoë \u2028]"}, {"n": 3}


def lines(*values, **style):
    return "\n".join(json.dumps(value, ensure_ascii=False, **style) for value in values)


def read(text, encoding="utf-8"):
    return [
        (line, "broken" if isinstance(document, BadDocument) else json.loads(document))
        for line, document in documents(text.encode(encoding))
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n" + lines(A, indent=2), [(2, A)]),
        (lines([A, B]), [(1, A), (1, B)]),
        (lines([A, B], indent=2), [(2, A), (8, B)]),
        (lines(A, B) + "\n\n  " + lines(C) + "\n", [(1, A), (2, B), (4, C)]),
        (lines(A, B, indent="\t"), [(1, A), (7, B)]),
        (lines([A, B], C), [(1, A), (1, B), (2, C)]),
        (lines(A) + "\n\ufeff" + lines(B), [(1, A), (2, B)]),
        (" \n", []),
        ("[]", []),
    ],
)
def test_each_document_comes_with_its_line_however_the_file_was_saved(text, expected, encoding, newline):
    assert read(text.replace("\n", newline), encoding) == expected


@pytest.mark.parametrize("broken", ['{"n": [', '{"n":', '{"n": "cut', "{", "hello", "]", '{"n": 1} x'])
def test_a_broken_line_hides_no_other(broken):
    assert read(f"{lines(A)}\n{broken}\n{lines(B, C)}") == [(1, A), (2, "broken"), (3, B), (4, C)]
    assert read(f"{broken}\n{lines(B)}") == [(1, "broken"), (2, B)]


def test_a_broken_element_hides_no_other():
    text = lines([A, B, C], indent=2).replace('"n": 2', '"n": ?')
    assert read(text) == [(2, A), (9, "broken"), (12, C)]


def test_an_array_that_was_cut_short_is_reported_even_between_elements():
    assert read(f"[\n{lines(A)},\n{lines(B)},\n") == [(2, A), (3, B), (1, "broken")]


def test_endless_nesting_is_a_broken_line():
    assert read("[" * 100_000 + "\n" + lines(A)) == [(1, "broken"), (2, A)]


def test_bytes_that_are_not_utf_8_reach_the_reader_as_they_were():
    assert list(documents(b'{"name": "Zo\xeb"}\n{}')) == [(1, b'{"name": "Zo\xeb"}'), (2, b"{}")]
