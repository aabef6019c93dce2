"""Imports that wait until they are needed, so that the first page does not wait for all the others.

A server does the rest of them just after its start (`todoboard.server.startup`).
"""

import threading
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

expected_modules: list[str] = []
"""What a running server will probably need soon."""

# Two threads that enter one package by different modules can deadlock, and Python then fails one of the imports.
_importing = threading.RLock()


@cache
def load(module: str) -> ModuleType:
    with _importing:
        return import_module(module)


class Lazy:
    """Stands in for the view, handler or application at a dotted path, and imports it when it is first used."""

    def __init__(self, path: str) -> None:
        self._module, _, self._name = path.rpartition(".")
        expected_modules.append(self._module)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return getattr(load(self._module), self._name)(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        """Middleware reads what a view's decorators have set, such as `login_required`."""
        if name.startswith("__") or name == "view_class":  # `reverse` asks every view for these.
            raise AttributeError(name)
        return getattr(getattr(load(self._module), self._name), name)
