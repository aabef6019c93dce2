"""Remembers what an agent wrote in a file, to recognise it in a later commit."""

import os
import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from pydantic import BaseModel

from todoboard.audit.calls.edits import Edit
from todoboard.client.git.patches import FileDiff, blob_ids

_MAX_LINES = 100
_LINE_CHARS = 120
_MAX_FILE_BYTES = 4 << 20
_SHORTEST_FRAGMENT = 6
_FEWEST_LINES_OF_A_PART = 3
_CLOCK_SLACK = timedelta(milliseconds=20)
# What formatters change.
_LAYOUT = re.compile(r"""[\s'",;]+""")


class EditedFile(BaseModel):
    """A file that a session edited, with those of its edits that no commit holds yet."""

    name: str
    """Its path as the agent gave it."""
    edited_at: datetime
    added: dict[str, datetime] = {}
    removed: dict[str, datetime] = {}
    contents: dict[str, datetime] = {}
    """Blob ids of the file as the latest call left it. They alone tell of an edit with no diff, such as `sed -i`."""

    @property
    def is_uncommitted(self) -> bool:
        return bool(self.added or self.removed or self.contents)

    def note(self, path: str, edits: Iterable[Edit], at: datetime) -> None:
        """Add the edits of a call that finished at this time."""
        self.edited_at = max(self.edited_at, at)
        for edit in edits:
            for line in _essence(text for kind, text in edit.lines if kind == "removed"):
                if self.added.pop(line, None) is None:
                    self.removed[line] = at
            for line in _essence(text for kind, text in edit.lines if kind == "added"):
                if self.removed.pop(line, None) is None:
                    self.added[line] = at
        self.added, self.removed = _longest(self.added), _longest(self.removed)
        if contents := _contents_as_of(path, at):
            self.contents = dict.fromkeys(contents, at)

    def was_edited_by(self, moment: datetime) -> bool:
        """Whether an edit that is not yet committed had been made by then."""
        return any(at <= moment for edits in (self.added, self.removed, self.contents) for at in edits.values())

    def take(self, diff: FileDiff, moment: datetime) -> bool:
        """Whether a commit holds edits that were made by then. If so, they no longer count as uncommitted."""
        if diff.blob in self.contents and self.contents[diff.blob] <= moment:
            self.added, self.removed, self.contents = {}, {}, {}
            return True
        # Anyone who changes the same line removes the same text, so removals count only if nothing was added.
        ours, theirs = (self.added, diff.added) if self.added else (self.removed, diff.removed)
        if not (found := _shared([line for line, at in ours.items() if at <= moment], theirs)):
            return False
        for line in found:
            del ours[line]
        if not ours:
            self.removed, self.contents = {}, {}
        return True


def _shared(ours: list[str], committed: list[str]) -> list[str]:
    """Our lines that a commit has, if they are most of ours, or several and most of the commit's."""
    theirs = [_LAYOUT.sub("", line) for line in committed]
    whole_lines, text = set(theirs), "".join(theirs)
    found = [line for line in ours if line in whole_lines or (len(line) >= _SHORTEST_FRAGMENT and line in text)]
    size = sum(map(len, found))
    is_most_of_theirs = len(found) >= _FEWEST_LINES_OF_A_PART and size * 2 > sum(map(len, set(_essence(committed))))
    return found if size * 2 > sum(map(len, ours)) or is_most_of_theirs else []


def _essence(lines: Iterable[str]) -> list[str]:
    stripped = (_LAYOUT.sub("", line)[:_LINE_CHARS] for line in lines)
    return [line for line in stripped if any(map(str.isalnum, line))]


def _longest(lines: dict[str, datetime]) -> dict[str, datetime]:
    return {line: lines[line] for line in sorted(lines, key=len, reverse=True)[:_MAX_LINES]}


def _contents_as_of(path: str, moment: datetime) -> set[str]:
    """Nothing if the file has been written since, perhaps by someone else."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _MAX_FILE_BYTES:
            return set()
        with open(path, "rb") as file:
            content = file.read(_MAX_FILE_BYTES)
        return blob_ids(content) if os.path.getmtime(path) <= (moment + _CLOCK_SLACK).timestamp() else set()
    except OSError:
        return set()
