"""Load the rows of an export into a database whose primary keys are its own."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.contrib.auth.hashers import is_password_usable
from django.core.exceptions import ValidationError
from django.db.models import Model, UniqueConstraint

from sessions.archive import tables
from sessions.models import AgentSession, User
from todoboard.events.export import Row


class RowLoader:
    """Saves exported rows, and maps their foreign keys to this database's primary keys."""

    def __init__(self) -> None:
        self._keys: dict[tuple[type[Model], Any], Any] = {}
        """From a row's primary key in the export to its key here."""

    def load(self, row: Row) -> Model:
        """Save one row. An existing row with the same unique fields, such as the default project, is overwritten."""
        if (model := tables.model_of(row.table)) is None:
            raise ValidationError(f"This todoboard has no table {row.table!r}. Upgrade it to restore this export.")
        values = dict(self._values(model, row.fields))
        loaded = _same_row(model, values) or model()
        if isinstance(loaded, User) and loaded.pk and not is_password_usable(values.get("password")):
            del values["password"]  # Keep the local password if the exported user had none.
        for name, value in values.items():
            setattr(loaded, name, value)
        loaded.save()
        self._keys[model, row.fields.get(model._meta.pk.name)] = loaded.pk
        return loaded

    def _values(self, model: type[Model], fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        for field in model._meta.concrete_fields:
            if field.name in fields and field is not model._meta.auto_field:
                value = fields[field.name]
                if value is not None:
                    target = field.related_model
                    value = self._key_here(target, value) if isinstance(target, type) else field.to_python(value)
                yield field.attname, value

    def _key_here(self, model: type[Model], key: Any) -> Any:
        if model is AgentSession:
            found = AgentSession.objects.filter(uid=key).values_list("pk", flat=True).first()
        else:
            found = self._keys.get((model, key))
        if found is None:
            raise ValidationError(f"The export refers to {model._meta.verbose_name} {key!r}, which it does not hold.")
        return found


def _same_row(model: type[Model], values: dict[str, Any]) -> Model | None:
    columns = {field.name: field.attname for field in model._meta.concrete_fields}
    identities: list[Sequence[str]] = [(field.name,) for field in model._meta.concrete_fields if field.unique]
    identities += [c.fields for c in model._meta.constraints if isinstance(c, UniqueConstraint) and not c.condition]
    for names in identities:
        lookup = {columns[name]: values.get(columns[name]) for name in names}
        if lookup and None not in lookup.values() and (found := model._default_manager.filter(**lookup).first()):
            return found
    return None
