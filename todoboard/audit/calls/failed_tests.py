"""Reads which tests a run names as failed, and in which files."""

from collections.abc import Iterator, Sequence
from itertools import islice

from todoboard.regex import regex

_MAX_NAMES = 30
_NAME_CHARS = 200
_FAILED = regex(
    "|".join(
        (
            r"(?:FAILED|ERROR) (\S++)(?: - |$)",  # pytest
            r"(\S++) (?:FAILED|ERROR)(?: ++\[|$)",
            r"_{3,}+ (\S++) _{3}",
            r"(?:FAIL|ERROR): (\w++ \([\w.]++\))",  # unittest
            r"--- FAIL: (\S++)",  # Go
            r"=== FAIL: \S++ (\S++)",
            r"test (\S++) \.\.\. FAILED",  # Rust
            r"---- (\S++) stdout ----",
            r"thread '(\w++::[\w:]++)'",
            r"(?:FAIL|TIMEOUT) \[[ \d.s]++\] (.+)",
            r"(?:●|\(fail\)|[✕×✗✘✖]|not ok \d++(?: -)?|FAIL) ++(?!\d++ problem|Console)(.+)",  # Jest, Bun, Vitest, TAP
            r"(?:Failed|\[FAIL\]) ([\w.+]{3,}+)(?=\(| \[|$)",  # .NET
            r"\[xUnit\.net [\d:.]++\] ++(\S++) \[FAIL\]",
            r"\[ERROR\] ++(\w++[.(][\w.()]++)(?::\d| ++(?:-- )?Time elapsed)",  # Maven
            r"(\w++ > .{1,200}) FAILED$",  # Gradle
            r"rspec \S++ # (.+)",
            r"\[  FAILED  \] (\w++\.\S++)",  # GoogleTest
            r"(\w++#test_\S++)",  # Minitest
            r"FAILED {2}(.+)",  # Pest
            r"Test Case '(.{1,200})' failed",  # XCTest
        )
    )
)
_NUMBERED = regex(r"\d{1,3}\) (.+)")  # Mocha, RSpec, PHPUnit, JUnit, ExUnit, Playwright
_MOCHA_LINES = 4
_DURATION = regex(r" (?:\[[\d.]++ ?m?s\]|\([\d.]++ ?m?s\)|\d++ms)$")
_SOURCE_FILE = regex(r"(?<![\w.-])[\w.-]{1,100}\.(?:py|[cm]?[jt]sx?|go|rs|cs|fs|java|kt|rb|php|swift|exs|cc|cpp)\b")
_POINTS_AT_A_FAULT = regex(r"FAIL|ERROR|panicked|^rspec |^File \"|\.\w{1,5}(?::|:line |\()\d")
_IS_FINE = regex(r"PASS|^[✓✔]|^ok |[Ww]arning")


def failed_tests_in(lines: Sequence[str]) -> tuple[str, ...]:
    """Each as its runner prints it, with its suite or module."""
    names = (_DURATION.sub("", name)[:_NAME_CHARS] for name in _names(lines))
    return tuple(islice(dict.fromkeys(name for name in names if not _is_only_a_place(name)), _MAX_NAMES))


def failed_files_in(lines: Sequence[str]) -> tuple[str, ...]:
    """The names, without folders, of the files that failures and their tracebacks point at."""
    telling = (line for line in lines if _POINTS_AT_A_FAULT.search(line) and not _IS_FINE.search(line))
    names = (name for line in telling if "node_modules" not in line for name in _SOURCE_FILE.findall(line))
    return tuple(islice(dict.fromkeys(names), _MAX_NAMES))


def _names(lines: Sequence[str]) -> Iterator[str]:
    for at, line in enumerate(lines):
        if found := _FAILED.match(line):
            yield found[found.lastindex or 0]
        elif found := _NUMBERED.match(line):
            # Mocha gives each level of suite a line, and ends the test's own with a colon.
            below = lines[at + 1 : at + 1 + _MOCHA_LINES]
            depth = next((n for n, text in enumerate(below, 1) if ":" in text), 0)
            is_nested = depth and below[depth - 1].endswith(":") and ":" not in line
            yield " > ".join([found[1], *below[: depth if is_nested else 0]]).removesuffix(":")


def _is_only_a_place(name: str) -> bool:
    """As Jest's "FAIL src/cart.test.ts" and Go's "FAIL example.com/cart"."""
    first, _, rest = name.partition(" ")
    return (
        ("/" in first or bool(_SOURCE_FILE.fullmatch(first)))
        and "::" not in first
        and rest[:1] in {"", "[", "("}
        and ("." in first.partition("/")[0] or bool(_SOURCE_FILE.search(first)))
    )
