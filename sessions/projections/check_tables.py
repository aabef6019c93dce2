"""Each project's table of checks: the built-in one, extended by `checks/PROJECT.toml` in the data folder."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path

from django.conf import settings

from sessions.models import Project
from todoboard.audit.checks.tables import TableError, Tables, built_in_tables, load_tables

logger = logging.getLogger(__name__)


def tables_of(project_ids: Collection[int]) -> Mapping[int, Tables]:
    tables: dict[int, Tables] = defaultdict(built_in_tables)
    folder: Path = settings.CONFIG.data / "checks"
    if project_ids and folder.is_dir():
        files = {path.stem: path for path in folder.glob("*.toml") if path.is_file()}
        for pk, name in Project.objects.filter(pk__in=project_ids, name__in=files).values_list("pk", "name"):
            tables[pk] = _loaded(files[name], files[name].stat().st_mtime_ns)
    return tables


@lru_cache(maxsize=64)
def _loaded(path: Path, version: int) -> Tables:
    """A mistake in a table must not stop events from being stored."""
    try:
        return load_tables(path)
    except TableError as error:
        logger.error("Ignoring a table of checks: %s", error)
        return built_in_tables()
