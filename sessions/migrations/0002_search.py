"""Each database's full-text index on `Passage`. See `sessions/search/backends/`."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE board_search USING fts5(words, content='', columnsize=0, tokenize='ascii')",
        """
        CREATE TRIGGER board_passage_deleted AFTER DELETE ON board_passage BEGIN
            INSERT INTO board_search (board_search, rowid, words) VALUES ('delete', (old.second << 31) + old.id, old.words);
        END
        """,
    ],
    "postgresql": [
        """
        ALTER TABLE board_passage
            ADD lexemes tsvector GENERATED ALWAYS AS (array_to_tsvector(string_to_array(words, ' '))) STORED,
            ALTER words SET STATISTICS 0
        """,
        "CREATE INDEX passages_by_word ON board_passage USING gin (lexemes)",
        "CREATE INDEX passages_by_place ON board_passage (((second << 31) + id))",
        "CREATE INDEX passages_of_session ON board_passage (root_id, ((second << 31) + id))",
    ],
}
DROP = {
    "sqlite": ["DROP TRIGGER board_passage_deleted", "DROP TABLE board_search"],
    "postgresql": ["DROP INDEX passages_by_place, passages_of_session", "ALTER TABLE board_passage DROP lexemes"],
}


def create(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in CREATE[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in DROP[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("board", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
