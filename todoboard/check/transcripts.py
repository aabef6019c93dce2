"""Audits transcript files, with no server and no database."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from todoboard.audit.checks.tables import Tables
from todoboard.check.replay import Replay
from todoboard.events.types import InvalidEventError, parse_event
from todoboard.sources.files.discovery import find_files, read_file
from todoboard.sources.files.problems import OnProblem, Problem, UnreadableFileError

_OPENING_EVENTS = 50
_SIBLINGS_TRIED = 30


class Transcripts:
    """The sessions of some files. One session may be spread over several."""

    def __init__(self, tables: Tables, on_problem: OnProblem) -> None:
        self.sessions: dict[str, Replay] = {}
        self._tables = tables
        self._on_problem = on_problem

    def read(self, path: Path) -> set[str]:
        """Returns the names of the file's sessions. Raises `UnreadableFileError`."""
        names = set()
        for raw in read_file(path, self._on_problem):
            try:
                event = parse_event(raw)
            except InvalidEventError as error:
                self._on_problem(Problem(path, None, str(error)))
                continue
            if event.session not in self.sessions:
                self.sessions[event.session] = Replay(event.session, self._tables)
            self.sessions[event.session].add(event)
            names.add(event.session)
        return names


def repository_of(folder: Path) -> Path:
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), folder)


def latest_session_in(repository: Path) -> list[Path]:
    """The files, among this user's agent folders, of the session that was last at work in a repository."""
    newest_first = sorted(find_files(), key=_modified, reverse=True)
    for position, path in enumerate(newest_first):
        session, folder = _opening(path)
        if folder and Path(folder).resolve().is_relative_to(repository):
            # Some agents give each subagent a file of its own, in the same folder as its parent's.
            siblings = (other for other in newest_first[position + 1 :] if other.parent == path.parent)
            return [path, *(other for other in islice(siblings, _SIBLINGS_TRIED) if _opening(other)[0] == session)]
    return []


def _opening(path: Path) -> tuple[str, str]:
    """The session that a file begins with, and its working folder."""
    try:
        events: Iterable[dict[str, str]] = islice(read_file(path, lambda problem: None), _OPENING_EVENTS)
        return next(((event["session"], event["cwd"]) for event in events if event.get("cwd")), ("", ""))
    except UnreadableFileError:
        return "", ""


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
