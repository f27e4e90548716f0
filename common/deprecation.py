"""Keeps released Python names working after they change, with a DeprecationWarning.

`common.renames` lists the names. An import hook serves them, so that no stub file has to stay behind.
"""

import sys
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from operator import attrgetter
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from common.renames import MEMBERS, MODULES, NAMES, PARAMETERS


def install() -> None:
    """Add the import hook. Each top-level package calls this, since a script may import any one first."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


def _warn(old: str, new: str) -> None:
    """Warn at the line that used the old name."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith((__name__, "importlib")):
        if "importlib._bootstrap" not in frame.f_code.co_filename:  # `warnings` does not count those
            level += 1
        frame = frame.f_back
    caller = frame.f_globals.get("__name__", "")
    # Django looks for `admin` and `templatetags` in every app, and a released migration is never edited.
    if not (caller.startswith("django.") or ".migrations." in caller):
        message = f"Cutcard has renamed {old} to {new}.".replace(":", ".")
        warnings.warn(message, DeprecationWarning, stacklevel=level)


def _module_of(name: str) -> str:
    """Return the module that answers for a `module:name` today."""
    module = name.partition(":")[0]
    return MODULES.get(module, module)


class _Finder(MetaPathFinder):
    """Finds old modules, and gives today's modules their old names as they load."""

    with_old_names = {_module_of(name) for name in (*NAMES, *MEMBERS, *PARAMETERS)}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in MODULES:
            is_package = any(other.startswith(f"{name}.") for other in MODULES)
            return ModuleSpec(name, _OldModuleLoader(), is_package=is_package)
        if name not in self.with_old_names or not (spec := PathFinder.find_spec(name, path)):
            return None
        loader: Any = spec.loader
        load = loader.exec_module

        def load_with_old_names(module: ModuleType) -> None:
            load(module)
            _add_old_names(module)

        loader.exec_module = load_with_old_names
        return spec


class _OldModuleLoader(Loader):
    """An old module is the new module itself. An old package is an empty one that holds old modules."""

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__
        _warn(old, MODULES[old])

        def submodule(name: str) -> ModuleType:
            if f"{old}.{name}" not in MODULES:
                raise AttributeError(f"module {old!r} has no attribute {name!r}")
            return import_module(f"{old}.{name}")

        if hasattr(module, "__path__"):
            vars(module)["__getattr__"] = submodule
        else:
            sys.modules[old] = import_module(MODULES[old])


def _add_old_names(module: ModuleType) -> None:
    def own(table: dict[str, Any]) -> dict[str, str]:
        return {key.partition(":")[2]: key for key in table if _module_of(key) == module.__name__}

    old_names = own(NAMES)

    def old_attribute(name: str) -> Any:
        if name == "__all__":  # for `import *`
            return [*(each for each in vars(module) if not each.startswith("_")), *old_names]
        if name not in old_names:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        _warn(old_names[name], NAMES[old_names[name]])
        return resolve_name(NAMES[old_names[name]])

    vars(module)["__getattr__"] = old_attribute
    for name, key in own(PARAMETERS).items():
        class_name, _, function = name.rpartition(".")
        owner = getattr(module, class_name) if class_name else module
        setattr(owner, function, _with_old_parameters(getattr(owner, function), PARAMETERS[key]))
    for name, key in own(MEMBERS).items():
        for old, path in MEMBERS[key].items():
            _add_old_member(getattr(module, name), old, path)


def _with_old_parameters(function: Callable[..., Any], renamed: dict[str, str]) -> Callable[..., Any]:
    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        for old in renamed.keys() & kwargs.keys():
            _warn(f"{function.__qualname__}({old}=)", f"{function.__qualname__}({renamed[old]}=)")
            kwargs[renamed[old]] = kwargs.pop(old)
        return function(*args, **kwargs)

    vars(call)["old_parameters"] = renamed  # its signature shows only the new ones
    return call


def _add_old_member(owner: type, old: str, path: str) -> None:
    """`path` is today's method or property, or a method of one of the instance's parts: `changes.save`."""

    def read(self: object) -> Any:
        _warn(f"{owner.__name__}.{old}", f"{owner.__name__}.{path}")
        return attrgetter(path)(self)

    def call(self: object, /, *args: Any, **kwargs: Any) -> Any:
        return read(self)(*args, **kwargs)

    if "." in path:
        setattr(owner, old, call)
    elif callable(new := getattr(owner, path)):
        setattr(owner, old, wraps(new)(call))
    else:
        setattr(owner, old, property(read))
