"""Reads Cutcard's contracts from the running code, and records them as a release's.

A contract is a dict of facts, from a name to a value. Its file has one fact a line, with a tab between the
two. Facts are small, so that an addition makes new facts and changes no old one.

To record a release, run this file with the Python of that release's own checkout:

    CHECKOUT/.venv/bin/python tests/release/contracts.py tests/release/2

It must work on any release, so it finds things through Django's registries, and imports no other test code.
"""

import ast
import dataclasses
import enum
import hashlib
import inspect
import json
import logging
import os
import pkgutil
import re
import runpy
import sys
import tempfile
import typing
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import celery
import django
import environ
import msgspec
from channels.routing import URLRouter
from django.apps import apps
from django.conf import settings
from django.core.management import BaseCommand, call_command, get_commands, load_command_class
from django.db.migrations.loader import MigrationLoader
from django.test import Client, override_settings
from django.urls import URLResolver

PACKAGES = ("cutcard", "settlement", "rounds", "tables", "common")
PROSE = {"description", "summary", "example", "examples"}
MACHINE_DEPENDENT_DEFAULTS = {"worker --concurrency"}


def releases():
    """Return the folder of each recorded release, oldest first."""
    folders = [folder for folder in Path(__file__).parent.iterdir() if folder.name.isdigit()]
    return sorted(folders, key=lambda folder: int(folder.name))


def read(folder, contract):
    lines = (folder / f"{contract.__name__}.txt").read_text().splitlines()
    return {name: value for name, _, value in (line.partition("\t") for line in lines)}


def write(folder, contract):
    lines = [f"{name}\t{value}".rstrip() + "\n" for name, value in sorted(contract().items())]
    (folder / f"{contract.__name__}.txt").write_text("".join(lines))


def as_text(value):
    return json.dumps(value, sort_keys=True, default=str)


def is_own(dotted_name):
    return dotted_name.partition(".")[0] in PACKAGES


@cache
def own_modules():
    """Import every module of Cutcard but the migrations, and return them."""
    names = []
    for package in map(import_module, filter(find_spec, PACKAGES)):
        found = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        names += [package.__name__, *(module.name for module in found)]
    # Importing the ASGI module sets variables and sets Django up again, which would disturb other tests.
    with mock.patch.dict(os.environ), mock.patch("django.setup"):
        return [import_module(name) for name in names if "migrations" not in name.split(".")]


# HTTP


def get(path, **headers):
    response = Client(headers={"Host": "localhost", **headers}).get(path)
    assert response.status_code == 200, response.content
    return response


def openapi():
    return document_facts(get("/api/v1/schema").json())


def feed_schema():
    return document_facts(get("/ingest/v1/schema").json())


def document_facts(node, path="#"):
    """Turn an OpenAPI document or a JSON Schema into facts, without its prose.

    All of an object's plain values are one fact, so that a new limit on an old field counts as a change.
    """
    if not isinstance(node, dict):
        return {path: as_text(node)}
    facts, plain = {}, {}
    for key, value in node.items():
        if key in PROSE:
            continue
        if key == "properties":
            for name, field in value.items():
                where = f"{path}/.{name}"
                facts |= document_facts(field, where)
                if name in node.get("required", ()):
                    facts[where] = f"required {facts.get(where, '')}".strip()
        elif key == "required" and isinstance(value, list):
            facts |= {
                f"{path}/.{name}": "required" for name in value if name not in node.get("properties", ())
            }
        elif key == "enum":
            plain[key] = True
            facts |= {f"{path}={as_text(choice)}": "" for choice in value}
        elif isinstance(value, dict):
            facts |= document_facts(value, f"{path}/{key}")
        elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
            for index, item in enumerate(value):
                label = index if key == "prefixItems" else item_label(item) or index
                facts |= document_facts(item, f"{path}/{key}[{label}]")
        else:
            plain[key] = value
    if plain or not facts:
        facts[path] = as_text(plain) if plain else ""
    return facts


def item_label(item):
    """Name an item of a list by what it is, so that a new item before it does not rename it."""
    if "if" in item:
        tested = item["if"]["properties"].items()
        return " ".join(f"{name}={'|'.join(map(str, rule.get('enum', ())))}" for name, rule in tested)
    if "name" in item:
        return f"{item.get('in', '')} {item['name']}".strip()
    return item.get("$ref", "").rpartition("/")[2] or item.get("type")


def urls():
    with override_settings(DEMO=True):  # which only adds routes
        patterns = runpy.run_path(find_spec(settings.ROOT_URLCONF).origin)["urlpatterns"]
    own_modules()
    parts = vars(import_module("cutcard.asgi").application).values()
    [sockets] = [part for part in parts if isinstance(part, URLRouter)]
    paths = [f"socket /{route.pattern}" for route in sockets.routes if str(route.pattern)]
    return dict.fromkeys([*routes(patterns), *paths], "")


def routes(patterns, prefix="/", namespace=""):
    for each in patterns:
        # The admin lists its apps in this pattern, in the order in which they were registered.
        path = prefix + re.sub(r"(?<=<app_label>)[\w|]+", "...", str(each.pattern))
        if isinstance(each, URLResolver):
            inner = f"{namespace}{each.namespace}:" if each.namespace else namespace
            yield from routes(each.url_patterns, path, inner)
        else:
            yield path
            if each.name:
                yield f"{path} is named {namespace}{each.name}"


def metrics():
    with override_settings(METRICS_TOKEN="token"):
        text = get("/metrics", Authorization="Bearer token").text
    return dict(re.findall(r"(?m)^# TYPE (\S+) (\S+)$", text))


# Processes


def commands():
    djangos = {action.dest for action in BaseCommand().create_parser("cutcard", "any")._actions}
    facts = {}
    for name, app in get_commands().items():
        if is_own(app):
            parser = load_command_class(app, name).create_parser("cutcard", name)
            facts |= command_facts(name, [action for action in parser._actions if action.dest not in djangos])
    return facts


def command_facts(command, actions):
    positional = [action for action in actions if not action.option_strings]
    facts, required = {}, []
    for action in actions:
        for word in action.option_strings or [f"argument {positional.index(action) + 1}"]:
            name = f"{command} {word}"
            shape = {"action": type(action).__name__.strip("_"), "nargs": action.nargs}
            if name not in MACHINE_DEPENDENT_DEFAULTS:
                shape["default"] = action.default
            if not action.option_strings:
                shape["name"] = action.dest
            facts[name] = as_text({key: value for key, value in shape.items() if value is not None})
            facts |= {f"{name}={choice}": "" for choice in action.choices or ()}
            if action.required and action.nargs != "*":
                required.append(word)
    return facts | {command: f"requires {as_text(sorted(required))}"}


def tasks():
    own_modules()
    facts = {}
    for name, task in celery.current_app.tasks.items():
        if not name.startswith("celery."):
            parameters = inspect.signature(task.run).parameters.values()
            facts[name] = f"requires {as_text([p.name for p in parameters if p.default is p.empty])}"
            facts |= {f"{name} argument {n}": p.name for n, p in enumerate(parameters, start=1)}
    schedule = celery.current_app.conf.beat_schedule
    return facts | {f"schedule {name}": as_text(entry) for name, entry in schedule.items()}


def loggers():
    values = [value for module in own_modules() for value in vars(module).values()]
    return {value.name: "" for value in values if issubclass(type(value), logging.Logger)}


def read_settings():
    """Run the settings again, with each of their parts, on the environment as it is now."""
    origin = find_spec("cutcard.settings").origin
    with mock.patch.dict(sys.modules):
        for name in [name for name in sys.modules if name.startswith("cutcard.settings.")]:
            del sys.modules[name]
        return runpy.run_path(origin)


def configuration():
    """Run the settings in an empty environment, and list the variables read and the settings made."""
    asked = set()

    class Variables(dict):
        def __contains__(self, name):
            asked.add(name)
            return super().__contains__(name)

        def __getitem__(self, name):
            asked.add(name)
            return super().__getitem__(name)

        def get(self, name, default=None):
            asked.add(name)
            return super().get(name, default)

    class Env(environ.Env):
        def __setattr__(self, name, value):
            super().__setattr__(name, Variables(value) if name == "ENVIRON" else value)

    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch("os.environ", Variables(CUTCARD_HOME=home)),
        mock.patch("environ.Env", Env),
    ):
        made = read_settings()
    names = [*(f"variable {name}" for name in asked), *(f"setting {name}" for name in made if name.isupper())]
    return dict.fromkeys(names, "")


# The database


def permissions():
    """List each permission, and each grant. A role that gains an old permission has changed."""
    rows = apps.get_model("auth.Permission").objects.select_related("content_type")
    return {
        f"{row.content_type.app_label}.{row.codename}": ", ".join(sorted(map(str, row.group_set.all())))
        for row in rows.prefetch_related("group_set")
    }


def models():
    found = apps.get_models(include_auto_created=True)
    return {model._meta.label: model._meta.db_table for model in found if is_own(model._meta.app_config.name)}


def migrations():
    return {
        f"{app}.{name}": hashlib.sha256(Path(inspect.getfile(type(migration))).read_bytes()).hexdigest()
        for (app, name), migration in MigrationLoader(None).disk_migrations.items()
        if is_own(apps.get_app_config(app).name)
    }


def phrases():
    """List each stored sentence's code with its placeholders' names. Its wording may change."""
    own_modules()
    found = import_module("common.phrases").PHRASES if find_spec("common.phrases") else {}
    return {code: as_text(sorted({*re.findall(r"%\((\w+)\)", each.english)})) for code, each in found.items()}


# Python. These two are named `module:attribute`, and are checked by looking each name up.


def structs():
    facts = {}
    for module in own_modules():
        for name, value in vars(module).items():
            if is_struct(value) and value.__module__ == module.__name__:
                facts |= struct_facts(f"{module.__name__}:{name}", value)
    return facts


def is_struct(value):
    return type(value) is type(msgspec.Struct)


def struct_facts(name, struct):
    config = struct.__struct_config__
    facts = {name: "array" if config.array_like else "object"}
    if config.tag is not None:
        facts[name] += f" tagged {config.tag_field}={config.tag}"
    for index, field in enumerate(struct.__struct_encode_fields__):
        facts[f"{name} {field}"] = f"at {index}" if config.array_like else ""
    return facts


def python_api():
    """List each public name. A name that can be called has its parameters as its value."""
    facts = {}
    for module in own_modules():
        if module.__name__.rpartition(".")[2].startswith("_"):
            continue
        facts[module.__name__] = ""
        defined = dict.fromkeys(getattr(module, "__all__", ())) | definitions(ast.parse(source_of(module)))
        for name, node in defined.items():
            # A name may be defined only for the type checker, or only under some setting.
            if name in vars(module) and not isinstance(vars(module)[name], logging.Logger | typing.TypeVar):
                facts |= object_facts(f"{module.__name__}:{name}", vars(module)[name], node)
    return facts


def source_of(module):
    return Path(module.__file__).read_text()


def definitions(block):
    """Map each public name that a module or a class defines to the statement that defines it."""
    found = {}
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            assigned = {each for target in targets for each in ast.walk(target)}
            found |= {n.id: node for n in names if n in assigned and isinstance(n.ctx, ast.Store)}
        elif isinstance(node, ast.If | ast.Try | ast.With):
            found |= definitions(node)
    return {name: node for name, node in found.items() if not name.startswith("_")}


def object_facts(name, value, node):
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return {name: parameters_text(value)}
    if not isinstance(node, ast.ClassDef):
        return {name: ""}
    facts = {name: parameters_text(value) if has_own_constructor(value) else ""}
    facts |= {f"{name}.{field}": "" for field in fields_of(value) if not field.startswith("_")}
    for member, inner in definitions(node).items():
        if isinstance(inner, ast.ClassDef) and member not in ("Meta", "Media"):
            facts |= object_facts(f"{name}.{member}", getattr(value, member), inner)
        elif isinstance(inner, ast.FunctionDef | ast.AsyncFunctionDef):
            method = getattr(value, member)
            takes_self = not isinstance(vars(value)[member], staticmethod | classmethod)
            facts[f"{name}.{member}"] = parameters_text(method, takes_self) if callable(method) else ""
    return facts


def fields_of(kind):
    """Return the fields of a NamedTuple, dataclass, Struct or TypedDict, or the members of an enum."""
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    if typing.is_typeddict(kind):
        return list(kind.__annotations__)
    if isinstance(kind, enum.EnumType):
        return list(kind.__members__)
    return getattr(kind, "__struct_fields__", None) or getattr(kind, "_fields", ())


def has_own_constructor(kind):
    """Tell whether Cutcard, and not a library, decides which arguments the class takes."""
    if isinstance(kind, enum.EnumType) or typing.is_typeddict(kind):
        return False
    return bool(fields_of(kind)) or is_own(getattr(kind.__init__, "__module__", ""))


def parameters_text(function, takes_self=False):
    """Write the parameters as Python does, with no types, and with `...` for each default."""
    parameters = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...)
        for p in inspect.signature(function).parameters.values()
    ]
    if takes_self:
        parameters[0] = parameters[0].replace(kind=inspect.Parameter.POSITIONAL_ONLY)
    return str(inspect.Signature(parameters)).replace("=Ellipsis", "=...")


#: Contracts that hold if today's code gives each released fact again.
COMPARED = [
    openapi,
    feed_schema,
    urls,
    metrics,
    commands,
    tasks,
    loggers,
    configuration,
    permissions,
    models,
    migrations,
]


def record(folder):
    os.environ["DJANGO_SETTINGS_MODULE"] = "cutcard.settings"
    os.environ["CUTCARD_ROLE"] = "standalone"  # a database in memory, and no services
    django.setup()
    call_command("migrate", verbosity=0)
    folder.mkdir(exist_ok=True)
    for contract in [*COMPARED, phrases, structs, python_api]:
        write(folder, contract)


if __name__ == "__main__":
    record(Path(sys.argv[1]))
