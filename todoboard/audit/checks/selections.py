"""Reads which part of a project a check was limited to, and which parts its output names as failing."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

_MAX_ITEMS = 12
_NAME_FILTERS = frozenset(
    {"-k", "-t", "-g", "-run", "--testNamePattern", "--test-name-pattern", "--grep", "--tests", "--example", "-Dtest"}
)
_PACKAGE_FILTERS = frozenset(
    {"--filter", "-F", "--package", "--workspace", "-pl", "--project", "--test", "--prefix", "-C"}
)
_OTHER_VALUES = frozenset(
    {"-c", "-o", "-f", "--config", "--ignore", "--deselect", "--cov", "--rootdir", "--with", "--features"}
)
_PATH = re.compile(r"[\w@.*~/-]*(?:/|\.[a-z]{1,4}(?:::|:\d|$))")
_FAILING = re.compile(r"(?:FAIL(?:ED)?|ERROR|rspec)\s++(?:\|\S++\s++)?([\w@.-]*+[/.][\w@./-]*+|\w++\.\w++)")
_FILTER = "name="
"""Starts the part of a selection that picks tests by name."""


class Scope(NamedTuple):
    """Where a check ran, and what it was limited to."""

    folder: str
    selection: Sequence[str]


def covers(later: Scope, failed: Scope, failing: Sequence[str]) -> bool:
    """Whether a later run may have taken in all that failed in an earlier one, whose output named `failing`."""
    if _differ([later.folder], [failed.folder]):
        return False
    names = {item for item in later.selection if item.startswith(_FILTER) or "::" in item}
    if not names <= set(failed.selection):
        return False
    places = [item for item in later.selection if not item.startswith(_FILTER)]
    wanted = [item for item in failed.selection if not item.startswith(_FILTER)]
    return not places or any(
        parts and all(any(_holds(place, part) for place in places) for part in parts) for parts in (wanted, failing)
    )


def are_apart(one: Scope, other: Scope) -> bool:
    """Whether two runs were each of a part of the project, and the parts have nothing in common."""
    places = [[item for item in scope.selection if not item.startswith(_FILTER)] for scope in (one, other)]
    return _differ([one.folder], [other.folder]) or _differ(*places)


def _differ(some: Sequence[str], others: Sequence[str]) -> bool:
    return any(some) and any(others) and not any(_holds(a, b) or _holds(b, a) for a in some for b in others)


def selection_of(words: Sequence[str]) -> tuple[str, ...]:
    """Return the paths, packages and name filters among a check's words. The whole project has none."""
    chosen = []
    is_cargo = "cargo" in words
    start = next((at for at, word in enumerate(words) if word in {"test", "pytest", "nextest"}), 0)
    for before, word in pairwise(words):
        option, _, value = word.partition("=") if word.startswith("-") else (before, "", word)
        if not value or option in _OTHER_VALUES:
            continue
        if option in _NAME_FILTERS:
            chosen.append(_FILTER + value)
        elif option in _PACKAGE_FILTERS or (is_cargo and option == "-p"):
            chosen.append(_plain(value))
        elif value is word and "=" not in word and word not in words[: start + 1]:
            if _PATH.match(word):
                chosen.append(_plain(word))
            elif is_cargo and start and before in {"test", "--lib"} | set(chosen[-1:]):
                chosen.append(_FILTER + word)
    return tuple(item[:200] for item in dict.fromkeys(chosen) if item != ".")[:_MAX_ITEMS]


def failing_parts(lines: Iterable[str]) -> tuple[str, ...]:
    """Return the test files and Go packages that lines such as `FAILED tests/test_a.py::test_b` name."""
    return tuple(dict.fromkeys(_plain(found[1]) for line in lines if (found := _FAILING.match(line))))[:_MAX_ITEMS]


def _holds(selected: str, part: str) -> bool:
    """Whether a selected path takes in another. Either may be written from a higher folder."""
    selected, part = selected.partition("::")[0].strip("/"), part.partition("::")[0].strip("/")
    return f"/{selected}/" in f"/{part}/" or selected.endswith(f"/{part}")


def _plain(path: str) -> str:
    return posixpath.normpath(path.removesuffix("...") or ".")
