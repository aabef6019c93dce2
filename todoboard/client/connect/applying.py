"""Saves the settings files that `connect` or `disconnect` changed."""

from collections.abc import Iterable, Iterator

from todoboard.client.connect.files import SettingsFile


def apply(files: Iterable[SettingsFile], *, dry_run: bool) -> Iterator[str]:
    """Save each changed file, unless this is a dry run, and yield the lines that describe the changes."""
    for file in files:
        if not file.changes:
            continue
        backup = None if dry_run else file.save()
        yield f"{'Would change' if dry_run else 'Changed'} {file.path}:"
        yield from (f"  - {change}" for change in file.changes)
        if file.loses_comments:
            yield f"  Its comments {'would be' if dry_run else 'are'} kept in the backup only."
        if backup:
            yield f"  The old file is {backup}."
