"""Spares a start the migrations: it sets up an empty SQLite database from the models, and knows a current one.

Replaying the migrations would take longer than all the rest of a first start, and some 70 MB that the process keeps.
A test holds the result to theirs.
"""

import pkgutil
from importlib import import_module

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

_APPS = ("contenttypes", "auth", "board", "admin", "sessions")
"""Any other app is left to its migrations."""


def is_current() -> bool:
    """Whether the database has had exactly our migrations. It goes by their names, and imports none."""
    return MigrationRecorder(connection).applied_migrations().keys() == _migrations_on_disk()


def create_if_empty() -> None:
    if connection.vendor != "sqlite" or connection.introspection.table_names():
        return
    recorder = MigrationRecorder(connection)
    migrations = [key for key in sorted(_migrations_on_disk()) if key[0] in _APPS]
    with connection.schema_editor() as editor:
        editor.create_model(recorder.Migration)
        for label in _APPS:
            for model in apps.get_app_config(label).get_models():
                editor.create_model(model)
        import_module("sessions.migrations.0002_search").create(apps, editor)  # No model describes the index.
        recorder.migration_qs.bulk_create(recorder.Migration(app=app, name=name) for app, name in migrations)
    emit_post_migrate_signal(0, False, connection.alias)


def _migrations_on_disk() -> set[tuple[str, str]]:
    return {
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([f"{app.path}/migrations"])
    }
