"""Everything that a release promised is still there, and the same. Additions are free."""

import inspect
import re
import warnings
from importlib import import_module

import msgspec
import pytest

from tests.release import contracts, widening

each_release = pytest.mark.parametrize("release", contracts.releases(), ids=lambda folder: folder.name)


def differences(released, today):
    """Return a line for each released fact that is gone or has changed."""
    return [
        f"{name}: was {value!r}, is {today[name]!r}" if name in today else f"{name}: gone"
        for name, value in released.items()
        if today.get(name) != value
    ]


def look_up(name):
    """Return what `module:attribute.attribute` names, as a script that uses the old name would get it."""
    module, _, path = name.partition(":")
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        found = import_module(module)
        for attribute in filter(None, path.split(".")):
            if isinstance(found, type) and attribute in contracts.fields_of(found):
                return None  # a field need not be an attribute of its class
            found = getattr(found, attribute)
    return found


def released_calls(parameters):
    """Yield (args, kwargs) for each way to call a function that had these parameters.

    Each argument's value is the name of the parameter that it was meant for.
    """
    signature = inspect.signature(eval(f"lambda {parameters[1:-1]}: None"))
    every = list(signature.parameters.values())
    required = [p for p in every if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    for given in (every, required):
        by_position = [p.name for p in given if p.kind <= p.VAR_POSITIONAL]
        yield by_position, {p.name: p.name for p in given if p.kind >= p.KEYWORD_ONLY}
        by_keyword = {p.name: p.name for p in given if p.kind not in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL)}
        yield [p.name for p in given if p.kind is p.POSITIONAL_ONLY], by_keyword


def signature_fault(function, parameters):
    """Return why a call written for the released parameters would now go wrong, or None."""
    signature = inspect.signature(function)
    called = function.__init__ if isinstance(function, type) else function
    for old, new in getattr(called, "old_parameters", {}).items():
        parameters = re.sub(rf"\b{old}\b", new, parameters)
    for args, kwargs in released_calls(parameters):
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            return str(error)
        for name, value in bound.arguments.items():
            if name in args and isinstance(value, str) and value != name:
                return f"{name!r} gets the argument meant for {value!r}"
    return None


def python_api_differences(released):
    found = []
    for name, parameters in released.items():
        try:
            value = look_up(name)
        except (ImportError, AttributeError):
            found.append(f"{name}: gone")
            continue
        if parameters and (
            fault := signature_fault(value, parameters) if callable(value) else "not callable"
        ):
            found.append(f"{name}{parameters}: {fault}")
    return found


def struct_differences(released):
    today = {}
    for name in {fact.partition(" ")[0] for fact in released}:
        try:
            struct = look_up(name)
        except (ImportError, AttributeError):
            continue
        if contracts.is_struct(struct):
            today |= contracts.struct_facts(name, struct)
    return differences(released, today)


def assert_none(found):
    assert not found, "\n".join(["These were released, and must keep working:", *found])


def moved_to_account_manager(released, today):
    """Allow for the role that changes currencies, operators and keys in Finance's place."""
    moved = re.compile(r"settlement\.(add|change|delete)_(currency|operator|operatorkey)")
    return (
        {name: "Account manager" if moved.fullmatch(name) else roles for name, roles in released.items()},
        {
            name: roles.removeprefix("Account manager, ") if ".view_" in name else roles
            for name, roles in today.items()
        },
    )


@each_release
@pytest.mark.parametrize("contract", contracts.COMPARED)
def test_a_released_contract_still_holds(db, release, contract):
    released = contracts.read(release, contract)
    assert released
    today = contract()
    if contract in (contracts.openapi, contracts.feed_schema):
        today |= {
            name: old for name, old in released.items() if widening.only_widens(old, today.get(name, ""))
        }
    if contract is contracts.permissions and release.name == "1":
        released, today = moved_to_account_manager(released, today)
    assert_none(differences(released, today))


@each_release
def test_released_structs_are_encoded_as_they_were(release):
    assert_none(struct_differences(contracts.read(release, contracts.structs)))


def test_released_phrases_keep_their_codes_and_placeholders():
    today = contracts.phrases()
    assert today["settlement.above_maximum"] == '["most", "spot", "total"]'
    for release in contracts.releases()[1:]:  # the first stored none
        assert_none(differences(contracts.read(release, contracts.phrases), today))


@each_release
def test_released_python_names_can_be_imported_and_called_as_they_were(release):
    contracts.own_modules()  # which imports them without disturbing other tests
    assert_none(python_api_differences(contracts.read(release, contracts.python_api)))


# The checks themselves


def test_a_removed_or_changed_fact_is_reported_and_an_added_one_is_not():
    released = {"kept": "1", "changed": "1", "removed": ""}
    today = {"kept": "1", "changed": "2", "added": ""}
    assert differences(released, today) == ["changed: was '1', is '2'", "removed: gone"]


TEXT = {"type": "string"}
SCHEMA = {"description": "Old words.", "properties": {"description": TEXT, "kind": {"enum": ["a", "b"]}}}


@pytest.mark.parametrize(
    ("change", "broken"),
    [
        ({"description": "New words."}, []),
        ({"properties": {"description": TEXT, "kind": {"enum": ["c", "a", "b"]}, "new": TEXT}}, []),
        ({"properties": {"kind": {"enum": ["a"]}}}, ["#/.description", '#/.kind="b"']),
        ({"properties": SCHEMA["properties"] | {"description": TEXT | {"maxLength": 9}}}, ["#/.description"]),
        ({"required": ["kind"]}, ["#/.kind"]),
    ],
)
def test_a_schema_may_grow_and_be_reworded_but_not_shrink(change, broken):
    found = differences(contracts.document_facts(SCHEMA), contracts.document_facts(SCHEMA | change))
    assert [line.partition(":")[0] for line in found] == broken


@pytest.mark.parametrize(("piece", "wider", "texts"), widening.WIDER_PIECES, ids=["T", "fraction", "zone"])
def test_a_wider_piece_of_a_pattern_matches_all_that_the_released_one_did(piece, wider, texts):
    assert widening.RELEASED_TIME.count(piece) == 1
    assert all(re.fullmatch(piece, text) and re.fullmatch(wider, text) for text in texts)


COUNTED = {"pattern": r"^[^\u0000]{1,64}$(?!\n)"}
RESPELT = {"pattern": r"^[^\x00]*$", "minLength": 1, "maxLength": 64}


@pytest.mark.parametrize(
    ("old", "new", "allowed"),
    [
        (COUNTED, RESPELT, True),
        (COUNTED, RESPELT | {"maxLength": 63}, False),
        ({"pattern": r"^[a-z]+\Z"}, {"pattern": "^[a-z]+$"}, True),
        ({"pattern": r"^[a-z]+\Z"}, {"pattern": "^[a-y]+$"}, False),
        (TEXT, {"type": ["string", "null"]}, True),
        (TEXT, {"type": ["integer", "null"]}, False),
        ({"type": "integer"}, {"type": "integer", "format": "int64"}, True),
        ({"type": "integer"}, {"type": "integer", "format": "int32"}, False),
    ],
)
def test_a_rule_may_only_widen(old, new, allowed):
    old, new = contracts.as_text(old), contracts.as_text(new)
    assert (widening.only_widens(old, new), widening.only_widens(old, f"required {new}")) == (allowed, False)


@pytest.mark.parametrize(
    ("function", "works"),
    [
        (lambda a, b=0, *, c: None, True),
        (lambda a, b=0, new=0, *, c=0: None, True),
        (lambda a, renamed=0, *, c: None, False),
        (lambda a, b, *, c: None, False),
        (lambda a, *, b=0, c: None, False),
        (lambda a, b=0, *, c, new: None, False),
        (lambda b=0, a=0, *, c: None, False),
    ],
)
def test_a_signature_must_take_every_released_call(function, works):
    assert (signature_fault(function, "(a, b=..., *, c)") is None) == works


def test_a_lost_python_name_is_reported():
    lost = ["json.lost", "json:lost", "json:JSONDecoder.lost"]
    released = dict.fromkeys([*lost, "json:JSONDecoder.decode"], "") | {"json:loads": "(text)"}
    assert python_api_differences(released) == [
        *(f"{name}: gone" for name in lost),
        "json:loads(text): missing a required argument: 's'",
    ]


def test_a_struct_whose_field_or_tag_is_encoded_anew_is_reported(monkeypatch):
    released = contracts.struct_facts("json:Card", msgspec.defstruct("Card", ["face_down"], tag=True))
    today = msgspec.defstruct("Renamed", ["face_down"], tag=True, rename="camel")
    monkeypatch.setattr("json.Card", today, raising=False)
    assert struct_differences(released) == [
        "json:Card: was 'object tagged type=Card', is 'object tagged type=Renamed'",
        "json:Card face_down: gone",
    ]
