"""Loads the TOML tables that describe check commands and their output. A project can add its own."""

import fnmatch
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from todoboard.audit.checks.linear import Matcher, linear_matcher
from todoboard.events.types import describe

Kind = Literal["test", "lint", "types", "build", "format", "any"]
Role = Kind | Literal["wrapper", "runner", "reader", "chore"]

_REMEMBERED_LINES = 4096
_MAX_NAME_CHARS = 200
_BUILT_IN = (Path(__file__).with_name("commands.toml"), Path(__file__).with_name("outputs.toml"))


class TableError(ValueError):
    """A table could not be loaded. The message names the file, the entry and what is wrong."""


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    wrappers: list[str] = []
    runners: list[str] = []
    readers: list[str] = []
    chores: list[str] = []
    options_with_values: list[str] = []
    idle_options: list[str] = []
    options_that_skip_tests: list[str] = []
    options_that_hide_failure: list[str] = []
    silent: list[str] = []
    commands: dict[Kind, list[str]] = {}
    implied: dict[Kind, list[str]] = {}
    tasks: dict[Kind | Literal["none"], list[str]] = {}
    per_suite: list[str] = []
    failed: dict[Kind, list[re.Pattern[str]]] = {}
    passed: dict[Kind, list[re.Pattern[str]]] = {}


@dataclass(frozen=True, slots=True)
class Entry:
    """A program and its first arguments."""

    role: Role
    arguments: tuple[str, ...]
    options: frozenset[str]
    implied: bool = False

    @property
    def length(self) -> int:
        return len(self.arguments) + len(self.options)


@dataclass(frozen=True, slots=True)
class Marker:
    """A pattern for a line of output that says whether a check passed."""

    kind: Kind
    passed: bool
    match: Matcher


class Tables:
    """The built-in tables merged with a project's own, whose output patterns are tried first."""

    def __init__(self, built_in: Sequence[_File], extensions: Sequence[_File] = ()) -> None:
        files = [*built_in, *extensions]
        self.options_with_values = {option for file in files for option in file.options_with_values}
        self.idle_options = {option for file in files for option in file.idle_options}
        self.options_that_skip_tests = {option for file in files for option in file.options_that_skip_tests}
        self.options_that_hide_failure = {option for file in files for option in file.options_that_hide_failure}
        self.silent = [line.split() for file in files for line in file.silent]
        self.task_words = {word.lower(): kind for file in files for kind, words in file.tasks.items() for word in words}
        self.per_suite = tuple(start for file in files for start in file.per_suite)
        self._own_markers = [Marker(kind, passed, linear_matcher(each)) for kind, passed, each in _patterns(extensions)]
        self._markers = [Marker(kind, passed, each.match) for kind, passed, each in _patterns(built_in)]
        # Most lines are no marker, and one pattern rules them out far faster than a hundred.
        self._any_marker = re.compile("|".join(f"(?:{each.pattern})" for _, _, each in _patterns(built_in)))
        # A suite prints the same lines on every run.
        self.marker_of = lru_cache(maxsize=_REMEMBERED_LINES)(self._marker_of)
        self._programs: dict[str, list[Entry]] = defaultdict(list)
        for file in files:
            self._add("wrapper", file.wrappers)
            self._add("runner", file.runners)
            self._add("reader", file.readers)
            self._add("chore", file.chores)
            for kind, lines in file.commands.items():
                self._add(kind, lines)
            for kind, lines in file.implied.items():
                self._add(kind, lines, implied=True)
        self._globs = [(re.compile(fnmatch.translate(name)), name) for name in self._programs if "*" in name]

    def _marker_of(self, line: str) -> tuple[Marker, re.Match[str]] | None:
        """Return the first marker that matches at the start of a line of output, with its match."""
        for marker in (*self._own_markers, *self._markers) if self._any_marker.match(line) else self._own_markers:
            if match := marker.match(line):
                return marker, match
        return None

    def always_reads(self, program: str) -> bool:
        """Whether a program only reads, whatever its arguments."""
        entries = self._programs.get(program, ())
        return len(entries) == 1 and entries[0].role == "reader" and not entries[0].length

    def entries(self, program: str) -> list[Entry]:
        """Return the table entries for a program, by its name or by a wildcard."""
        names = [program, *(name for glob, name in self._globs if glob.match(program))]
        return [entry for name in names for entry in self._programs.get(name, ())]

    def _add(self, role: Role, lines: Iterable[str], *, implied: bool = False) -> None:
        for program, *words in filter(None, map(str.split, lines)):
            options = frozenset(word for word in words if word.startswith("-"))
            arguments = tuple(word for word in words if word not in options)
            self._programs[program_name(program)].append(Entry(role, arguments, options, implied))


def _patterns(files: Sequence[_File]) -> list[tuple[Kind, bool, re.Pattern[str]]]:
    return [
        (kind, passed, pattern)
        for file in reversed(files)
        for passed, table in ((False, file.failed), (True, file.passed))
        for kind, patterns in table.items()
        for pattern in patterns
    ]


def program_name(word: str) -> str:
    """Return a program's name without its folder, Windows extension or version."""
    return _program_name(word[-_MAX_NAME_CHARS:])


@lru_cache(maxsize=2048)
def _program_name(word: str) -> str:
    name = re.sub(r"\.(?:exe|cmd|bat)$|(?<=.)@[\w.^~-]+$", "", re.split(r"[/\\]", word)[-1])
    return "python" if re.fullmatch(r"(?:python|pypy)[\d.]*", name) else name


@cache
def built_in_tables() -> Tables:
    """Return the built-in tables, loaded once."""
    return load_tables()


def load_tables(*extensions: Path) -> Tables:
    """Load the built-in tables and a project's own files, or raise `TableError`."""
    own = [_read(path) for path in extensions]
    for path, file in zip(extensions, own, strict=True):
        if any(pattern.flags != re.UNICODE for _, _, pattern in _patterns([file])):
            raise TableError(f"{path}: a pattern sets a global flag; scope flags as (?i:...)")
    return Tables([_read(path) for path in _BUILT_IN], own)


def _read(path: Path) -> _File:
    try:
        return _File.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise TableError(f"{path}: {error.strerror}") from None
    except ValidationError as error:
        raise TableError(f"{path}: {describe(error)}") from None
    except ValueError as error:
        raise TableError(f"{path}: not TOML: {error}") from None
