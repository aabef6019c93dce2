from importlib import import_module

from django.db import connection, migrations
from django.db.migrations.loader import MigrationLoader

INITIAL = ("board", "0001_initial")


def test_the_first_migration_s_short_cut_makes_the_same_tables(transactional_db):
    initial = import_module("sessions.migrations.0001_initial").Migration(*reversed(INITIAL))

    def statements(apply):
        with connection.schema_editor(collect_sql=True) as editor:
            apply(initial, MigrationLoader(connection).project_state(INITIAL, at_end=False), editor)
        return sorted(editor.collected_sql)

    assert statements(type(initial).apply) == statements(migrations.Migration.apply) != []
