"""Finds transcript files, and reads them whole."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from todoboard.events.cleaning import TooDeepError, clean_event
from todoboard.events.types import RawEvent
from todoboard.sources.files.problems import OnProblem, Problem, UnreadableFileError
from todoboard.sources.files.transcript import read_chunks
from todoboard.sources.registry import READERS

_SUFFIXES = frozenset({".jsonl", ".ndjson", ".json", ".db", ".sqlite", ".sqlite3"})
_HISTORY_NAME = re.compile(
    r"\.(?:jsonl|ndjson)\b|\.(?:db|sqlite3?|gz|zst|zip|xz|bz2)$|^(?:rollout|session|checkpoint)-"
)
_FOLDERS_WITHOUT_TRANSCRIPTS = frozenset({".git", ".venv", "node_modules", "tool-results", "tool-outputs"})


def agent_folders() -> list[Path]:
    """Where this user's agents write transcripts. The folders need not exist."""
    return [folder for reader in READERS.values() for folder in reader.folders()]


def find_files(paths: Iterable[str | Path] = ()) -> list[Path]:
    """The named files, and what may be transcripts in the named folders. With no paths, in the agents' folders.

    A file that belongs to another's session, such as a subagent's, is left out: it is read with that one.
    """
    named = [Path(path) for path in paths]
    if named:
        found = [file for path in named for file in (_walk(path) if path.is_dir() else [path])]
    else:
        found = [file for folder in agent_folders() for file in _walk(folder) if is_agent_file(file)]
    included = {companion for path in found for companion in companions(path)}
    return [path for path in dict.fromkeys(found) if path not in included]


def newest_first(files: Iterable[Path]) -> list[Path]:
    """By when they were last written."""
    return sorted(files, key=lambda file: stat.st_mtime if (stat := _stat(file)) else 0, reverse=True)


def size_with_companions(path: Path) -> int:
    return sum(stat.st_size for file in (path, *companions(path)) if (stat := _stat(file)))


def _stat(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except OSError:  # Reading it will report the cause.
        return None


def unread_history() -> list[Path]:
    """The files in the agents' folders that look like history, and that no reader takes for its agent's."""
    found = (file for folder in agent_folders() for file in _walk(folder, _looks_like_history))
    return [file for file in dict.fromkeys(found) if file.is_file() and not is_agent_file(file)]


def may_be_transcript(path: Path) -> bool:
    """Whether a file's name and folder allow it to be a transcript."""
    if path.name.endswith(".meta.json") or path.parent.name in _FOLDERS_WITHOUT_TRANSCRIPTS:
        return False
    return path.suffix.lower() in _SUFFIXES or path.name.lower().endswith(".jsonl.zst")


def is_agent_file(path: Path) -> bool:
    """Whether a file is one of an agent's transcripts, and not something that it keeps beside them."""
    return any(reader.writes(path) for reader in READERS.values())


def companions(path: Path) -> list[Path]:
    """The other files of the session in `path`, such as its subagents' transcripts."""
    return [companion for reader in READERS.values() for companion in reader.companions(path)]


def read_file(path: str | Path, on_problem: OnProblem) -> Iterator[RawEvent]:
    """The cleaned events of a transcript and of its subagents' files. Raises `UnreadableFileError`."""
    yield from _cleaned_events(Path(path), on_problem)
    for companion in companions(Path(path)):
        try:
            yield from _cleaned_events(companion, on_problem)
        except UnreadableFileError as error:
            on_problem(error.problem)


def _cleaned_events(path: Path, on_problem: OnProblem) -> Iterator[RawEvent]:
    for chunk in read_chunks(path, None, on_problem):
        for event in chunk.events:
            try:
                yield clean_event(event)
            except TooDeepError as error:
                on_problem(Problem(path, None, f"{event['id']}: {error}"))


def _looks_like_history(path: Path) -> bool:
    """Agents keep settings and indexes as JSON too, so for those the name must say more."""
    # Copilot CLI's session.db holds only what its transcript's queries made.
    return bool(_HISTORY_NAME.search(path.name.lower())) and not path.name.startswith(("sessions-index", "session.db"))


def _walk(folder: Path, is_wanted: Callable[[Path], bool] = may_be_transcript) -> Iterator[Path]:
    """Yields a folder that it may not list too, so that reading it reports the cause."""
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = sorted(set(folders) - _FOLDERS_WITHOUT_TRANSCRIPTS)
        files = (Path(parent, name) for name in sorted(names))
        yield from (file for file in files if is_wanted(file) and file.is_file())
    yield from (Path(error.filename) for error in errors if isinstance(error, PermissionError))
