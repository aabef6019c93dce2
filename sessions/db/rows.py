"""A base for the models whose rows are made by the thousand.

Django's constructor sends two signals, and sets each field through its descriptor. That takes longer than the database
takes to insert the row.
"""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any

from django.db import models
from django.db.models.base import DEFERRED, ModelState


class Row(models.Model):
    """Built as any model is, only without the signals `pre_init` and `post_init`. Its primary key must be `id`."""

    # Django's looks up the field's name each time, and the stages ask some twenty times for each event.
    pk: Any = property(attrgetter("id"), lambda row, value: setattr(row, "id", value))

    class Meta:
        abstract = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        layout, values = _layout(type(self)), self.__dict__
        if len(args) == len(layout.columns) and not kwargs and DEFERRED not in args:
            self._state = ModelState()
            values.update(zip(layout.columns, args, strict=True))
        elif not args and kwargs.keys() <= layout.names:
            self._state = ModelState()
            values.update(layout.defaults)
            values.update(kwargs)
            for name, default in layout.computed_defaults:
                if name not in kwargs:
                    values[name] = default()
            for name, column, is_one_to_one in layout.relations:
                if name in kwargs:
                    self._relate(name, column, values.pop(name), is_one_to_one)
        else:
            super().__init__(*args, **kwargs)

    def _relate(self, name: str, column: str, related: models.Model | None, is_one_to_one: bool) -> None:
        if is_one_to_one:  # The other side has to learn of it too.
            setattr(self, name, related)
        else:
            self.__dict__[column] = related and related.pk
            self._state.fields_cache[name] = related


class _Layout:
    def __init__(self, model: type[Row]) -> None:
        fields = model._meta.fields
        self.columns = [field.attname for field in fields]
        self.names = {*self.columns, *(field.name for field in fields)}
        self.defaults = {field.attname: field.get_default() for field in fields}
        self.computed_defaults: list[tuple[str, Callable[[], object]]] = [
            (field.attname, field.default) for field in fields if field.has_default() and callable(field.default)
        ]
        self.relations = [(field.name, field.attname, bool(field.one_to_one)) for field in fields if field.is_relation]


_layout = cache(_Layout)
