import sqlite3

import click
import pytest

from todoboard.cli.installation import installation


def test_an_old_sqlite_is_refused_with_the_cure(monkeypatch, settings):
    settings.CONFIG = settings.CONFIG.model_copy(update={"database_url": None})
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")  # So that it is put back.
    monkeypatch.setattr("django.setup", lambda: None)
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(click.ClickException, match=r"needs 3\.35.*--managed-python"), installation():
        pass
