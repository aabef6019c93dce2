"""Reads which part of a project a check was limited to, and which parts its output names as failing."""

import posixpath
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from todoboard.regex import regex

_MAX_ITEMS = 12
_MAX_COMMAND_CHARS = 500
_NAME_FILTERS = frozenset(
    {"-k", "-t", "-g", "-run", "--testNamePattern", "--test-name-pattern", "--grep", "--tests", "--example", "-Dtest"}
    | {"-skip", "--skip"}
)
_PACKAGE_FILTERS = frozenset(
    {"--filter", "-F", "--package", "--workspace", "-pl", "--project", "--test", "--prefix", "-C"}
)
_EXCLUSIONS = frozenset({"--ignore", "--deselect", "--exclude", "--testPathIgnorePatterns"})
_OTHER_VALUES = frozenset({"-c", "-o", "-f", "--config", "--cov", "--rootdir", "--with", "--features"})
# As in `gradle :core:test`, `yarn workspace core test`, `npm test -w core`, `nx test core` and `dotnet test Core`.
_MODULE = regex(
    r"(?<!\S):([\w:-]+):\w+|\byarn workspace (\S+)|\bnpm (?:\S++ ){0,4}-w (\S+)"
    r"|\bnx (?:test|lint|build|e2e) (\w\S*)|\bnx run (\w[^\s:]*):"
    r"|\bdotnet (?:test|build) (\w[\w.]*)(?!\S)"
)
_SUITE = regex(r"(?<![a-z])(?:unit|integration|e2e|smoke)(?![a-z])")
_TOOLCHAIN = regex(
    r"(?<![\w.-])(?:(?P<go>go|gotestsum|golangci-lint)|(?P<rust>cargo)|(?P<jvm>gradlew?|mvnw?)|(?P<dotnet>dotnet)"
    r"|(?P<ruby>bundle|rspec|rails|rubocop)|(?P<python>pytest|python3?|uv|ruff|mypy)"
    r"|(?P<javascript>npm|npx|pnpm|yarn|bun|jest|vitest|eslint|tsc))(?!\S)"
)
_PATH = regex(r"[\w@.*~/-]*(?:/|\.[a-z]{1,4}(?:::|:\d|$))")
_FILE = regex(r"\w\.[a-z]{1,3}(?::|$)")
_FAILING = regex(r"(?:FAIL(?:ED)?|ERROR|rspec)\s++(?:\|\S++\s++)?([\w@.-]*+[/.][\w@./-]*+|\w++\.\w++)")
_SOLUTION_FILES = (".sln", ".slnx")
_FILTER = "name="
"""Starts the part of a selection that picks tests by name."""
_EXCLUDED = "not="
"""Starts a path that is left out."""


class Scope(NamedTuple):
    """Where a check ran, and what it was limited to."""

    folder: str
    selection: tuple[str, ...]
    command: str = ""

    @property
    def places(self) -> list[str]:
        """The paths and packages that it was limited to."""
        return [item for item in self.selection if not item.startswith((_FILTER, _EXCLUDED))]

    @property
    def picks_tests(self) -> bool:
        """Whether it names single tests or files. A folder may hold the whole suite."""
        return any(item.startswith(_FILTER) for item in self.selection) or any(map(_FILE.search, self.places))

    @property
    def excluded(self) -> list[str]:
        return [item.removeprefix(_EXCLUDED) for item in self.selection if item.startswith(_EXCLUDED)]


def covers(later: Scope, failed: Scope, failing: Sequence[str]) -> bool:
    """Whether a later run may have taken in all that failed in an earlier one, whose output named `failing`."""
    if _differ([later.folder], [failed.folder]) or are_other_suites(later.command, failed.command):
        return False
    if any(_holds(path, part) for path in {*later.excluded} - {*failed.excluded} for part in failing):
        return False
    names = {item for item in later.selection if item.startswith(_FILTER) or ("::" in item and item in later.places)}
    if not names <= set(failed.selection):
        return False
    return not later.places or any(
        parts and all(any(_holds(place, part) for place in later.places) for part in parts)
        for parts in (failed.places, failing)
    )


def are_apart(one: Scope, other: Scope) -> bool:
    """Whether two runs were each of a part of the project, and the parts have nothing in common."""
    is_elsewhere = _differ([one.folder], [other.folder]) or _differ(one.places, other.places)
    return is_elsewhere or are_other_suites(one.command, other.command)


def suites_in(text: str) -> frozenset[str]:
    """Return the test suites that a text names, such as `unit` or `e2e`."""
    return frozenset(_SUITE.findall(text.lower()))


def are_other_suites(command: str, other: str) -> bool:
    """Whether two commands name different suites or languages, as `test:unit` and `test:e2e`, or `go` and `npm`."""
    return _differ([*suites_in(command)], [*suites_in(other)]) or _differ(_toolchains(command), _toolchains(other))


def _toolchains(command: str) -> list[str]:
    return [found.lastgroup or "" for found in _TOOLCHAIN.finditer(command)]


def _differ(some: Sequence[str], others: Sequence[str]) -> bool:
    return any(some) and any(others) and not any(_holds(a, b) or _holds(b, a) for a in some for b in others)


def selection_of(words: Sequence[str]) -> tuple[str, ...]:
    """Return the paths, packages and name filters among a check's words. The whole project has none."""
    text = " ".join(words)[:_MAX_COMMAND_CHARS]
    chosen = [found[found.lastindex or 0].replace(":", "/") for found in _MODULE.finditer(text)]
    is_cargo = "cargo" in words
    start = next((at for at, word in enumerate(words) if word in {"test", "pytest", "nextest"}), 0)
    for before, word in pairwise(words):
        option, _, value = word.partition("=") if word.startswith("-") else (before, "", word)
        if not value or option in _OTHER_VALUES:
            continue
        if option in _NAME_FILTERS:
            chosen.append(_FILTER + value)
        elif option in _EXCLUSIONS:
            chosen.append(_EXCLUDED + _plain(value))
        elif option in _PACKAGE_FILTERS or (is_cargo and option == "-p"):
            chosen.append(_plain(value))
        elif value is word and "=" not in word and word not in words[: start + 1]:
            if _PATH.match(word):
                chosen.append(_plain(word))
            elif is_cargo and start and before in {"test", "--lib"} | set(chosen[-1:]):
                chosen.append(_FILTER + word)
    parts = (item for item in dict.fromkeys(chosen) if item != "." and not item.endswith(_SOLUTION_FILES))
    return tuple(item[:200] for item in parts)[:_MAX_ITEMS]


def failing_parts(lines: Iterable[str]) -> tuple[str, ...]:
    """Return the test files and Go packages that lines such as `FAILED tests/test_a.py::test_b` name."""
    return tuple(dict.fromkeys(_plain(found[1]) for line in lines if (found := _FAILING.match(line))))[:_MAX_ITEMS]


def _holds(selected: str, part: str) -> bool:
    """Whether a selected path takes in another. Either may be written from a higher folder."""
    selected, part = selected.partition("::")[0].strip("/"), part.partition("::")[0].strip("/")
    return f"/{selected}/" in f"/{part}/" or selected.endswith(f"/{part}")


def _plain(path: str) -> str:
    return posixpath.normpath(path.removesuffix("...") or ".")
