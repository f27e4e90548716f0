"""Keeps released Python names working after they change, with a DeprecationWarning.

`common.renames` lists the names. An import hook serves them, so that no stub file has to stay behind.
"""

import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial, wraps
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from operator import attrgetter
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
    # Django looks for these packages in every app, and a released migration is never edited.
    is_discovery = caller.startswith("django.") and old.endswith((".admin", ".management", ".templatetags"))
    if not (is_discovery or ".migrations." in caller):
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
    """Loads an old module as the new module itself, and an old package as one that holds old modules."""

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__

        def submodule(name: str) -> ModuleType:
            if f"{old}.{name}" not in MODULES:
                raise AttributeError(f"module {old!r} has no attribute {name!r}")
            return import_module(f"{old}.{name}")

        _warn(old, MODULES[old])
        if hasattr(module, "__path__"):
            vars(module)["__getattr__"] = submodule
        else:
            new = sys.modules[old] = import_module(MODULES[old])
            # A thread that waited for this import still holds the empty module.
            vars(module)["__getattr__"] = partial(getattr, new)


def _add_old_names(module: ModuleType) -> None:
    def own(table: dict[str, Any]) -> dict[str, str]:
        return {key.partition(":")[2]: key for key in table if _module_of(key) == module.__name__}

    if old_names := own(NAMES):
        attributes = {name: _OldName(key) for name, key in old_names.items() if name not in vars(module)}
        exported = [*(name for name in vars(module) if not name.startswith("_")), *old_names]
        module.__class__ = type("module", (ModuleType,), {**attributes, "__all__": exported})
    for name, key in own(PARAMETERS).items():
        class_name, _, function = name.rpartition(".")
        owner = getattr(module, class_name) if class_name else module
        setattr(owner, function, _with_old_parameters(getattr(owner, function), PARAMETERS[key]))
    for name, key in own(MEMBERS).items():
        for old, path in MEMBERS[key].items():
            _add_old_member(getattr(module, name), old, path)


class _OldName:
    """A module's attribute under its old name. Reading, setting or patching it acts on the new name."""

    def __init__(self, old: str) -> None:
        self.old = old
        self.module, _, self.name = NAMES[old].partition(":")
        self.replaced: list[object] = []

    def __get__(self, module: ModuleType, owner: type) -> Any:
        _warn(self.old, NAMES[self.old])
        return getattr(import_module(self.module), self.name)

    def __set__(self, module: ModuleType, value: object) -> None:
        self.replaced.append(self.__get__(module, type(module)))
        setattr(import_module(self.module), self.name, value)

    def __delete__(self, module: ModuleType) -> None:
        """Undo the last set. This is how `mock.patch` ends."""
        setattr(import_module(self.module), self.name, self.replaced.pop())


def _with_old_parameters(function: Callable[..., Any], renamed: dict[str, str]) -> Callable[..., Any]:
    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        for old in renamed.keys() & kwargs.keys():
            _warn(f"{function.__qualname__}({old}=)", f"{function.__qualname__}({renamed[old]}=)")
            kwargs[renamed[old]] = kwargs.pop(old)
        return function(*args, **kwargs)

    vars(call)["old_parameters"] = renamed  # its signature shows only the new ones
    return call


def _add_old_member(owner: Any, old: str, path: str) -> None:
    """Give a class a method, property or attribute under its old name.

    `path` is today's name, or leads to a method of one of the instance's parts, as `changes.save` does.
    """
    method = getattr(owner, path, None)

    def read(self: object) -> Any:
        _warn(f"{owner.__name__}.{old}", f"{owner.__name__}.{path}")
        if callable(method) and getattr(type(self), old) is not call:
            return partial(method, self)  # an override is calling `super()`
        return attrgetter(path)(self)

    def call(self: object, /, *args: Any, **kwargs: Any) -> Any:
        return read(self)(*args, **kwargs)

    if callable(method):
        setattr(owner, old, wraps(method)(call))
        _follow_overrides(owner, old, path)
    elif "." in path:
        setattr(owner, old, call)
    else:
        setattr(owner, old, property(read, lambda self, value: setattr(self, path, value)))


def _follow_overrides(owner: Any, old: str, new: str) -> None:
    """Make a subclass that overrides a method by its old name override the new name too."""
    earlier = vars(owner).get("__init_subclass__")

    def init_subclass(subclass: type, /, **options: Any) -> None:
        if old in vars(subclass) and new not in vars(subclass):
            _warn(f"{owner.__name__}.{old}", f"{owner.__name__}.{new}")
            setattr(subclass, new, vars(subclass)[old])
        if earlier:
            earlier.__func__(subclass, **options)
        else:
            super(owner, subclass).__init_subclass__(**options)

    owner.__init_subclass__ = classmethod(init_subclass)
