"""Loading the SDKs' generated types when they are first named.

Each `types` package imports a class for every endpoint of its API, thousands in all, and a chat uses
a few dozen. A package that holds anything but re-exports is loaded in the usual way.
"""

import ast
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType

_PACKAGES = ("openai.types.", "anthropic.types.")

Exports = dict[str, tuple[str, str]]
"""For each name, the module that it comes from and its name there."""


def install() -> None:
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not f"{name}.".startswith(_PACKAGES):
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec and isinstance(spec.loader, SourceFileLoader) and spec.submodule_search_locations:
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if (exports := _exports(self.get_data(self.path))) is None:
            return super().exec_module(module)

        def load(name: str) -> object:
            if name in exports:
                source, original = exports[name]
                vars(module)[name] = getattr(import_module(source, self.name), original)
                return vars(module)[name]
            if name.startswith("_") or not find_spec(f".{name}", self.name):
                raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
            return import_module(f".{name}", self.name)

        vars(module).update(__getattr__=load, __all__=list(exports))
        return None


def _exports(source: bytes) -> Exports | None:
    exports: Exports = {}
    for statement in ast.parse(source).body:
        if (
            not isinstance(statement, ast.ImportFrom)
            or not statement.module
            or statement.names[0].name == "*"
        ):
            return None
        origin = "." * statement.level + statement.module
        exports.update({alias.asname or alias.name: (origin, alias.name) for alias in statement.names})
    return exports


_FINDER = _Finder()
