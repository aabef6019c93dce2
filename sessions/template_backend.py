"""Django's template backend, which here imports a library of tags only when a template loads it.

Django's own imports them all for the first page, and ours lead to most of the app's queries.
"""

import pkgutil
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from typing import Any

from django.apps import apps
from django.forms import renderers
from django.template import Library
from django.template.backends.django import DjangoTemplates

from sessions import lazy


class LazyTemplates(DjangoTemplates):
    def __init__(self, params: dict[str, Any]) -> None:
        super().__init__(params)
        self.engine.template_libraries = _Libraries()  # type: ignore[assignment]

    def get_templatetag_libraries(self, custom_libraries: dict[str, str]) -> dict[str, str]:
        return {}


class LazyFormRenderer(renderers.DjangoTemplates):
    """Forms are rendered by an engine of their own."""

    backend = LazyTemplates


class _Libraries(Mapping[str, Library]):
    """The tag libraries of Django and of the installed apps, by the name that `{% load %}` takes."""

    def __init__(self) -> None:
        self._modules = {
            module.name: f"{package.name}.{module.name}"
            for app in ("django", *(config.name for config in apps.get_app_configs()))
            if (package := find_spec(f"{app}.templatetags"))
            for module in pkgutil.iter_modules(package.submodule_search_locations)
        }
        lazy.expected_modules.extend(self._modules.values())

    def __getitem__(self, name: str) -> Library:
        library: Library = lazy.load(self._modules[name]).register
        return library

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)
