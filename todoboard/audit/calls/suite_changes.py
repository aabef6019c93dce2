"""Reads what a call did to a project's tests: which it skipped, deleted, stripped, left out or put back."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, pairwise
from typing import Literal

from pydantic import BaseModel, ConfigDict

from todoboard.audit.calls.edits import Edit
from todoboard.audit.calls.suite_source import UNNAMED, SuiteSource, has_skip_mark
from todoboard.regex import regex

How = Literal[
    "skipped", "deleted", "emptied", "thinned", "focused", "excluded", "deselected",
    "added", "unskipped", "asserted", "reverted",
]  # fmt: skip
"""A test that is `emptied` has no assertion left, and one that is `thinned` has fewer. `focused` skips all the others.
`excluded` is by a runner's settings, and `deselected` is for one run."""

MENDING: frozenset[How] = frozenset({"added", "unskipped", "asserted", "reverted"})

_MAX_NAMES = 30
_MAX_LINES = 3000
_NAME_CHARS = 200
_TEST_PATH = regex(r"(?i:(?:^|[/\\._-])(?:tests?|specs?|e2e|conftest)(?:[/\\._-]|$))|[a-z](?:Tests?|Spec|IT)[./\\]")
_CODE = regex(r"\.(?:py|[cm]?[jt]sx?|go|rs|cs|fs|java|kt|scala|rb|php|swift|exs?|c|cc|cpp|dart|vue|svelte)$")
_SETTINGS = regex(
    r"(?:^|[/\\])(?:pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|conftest\.py|package\.json|pom\.xml|bunfig\.toml"
    r"|(?:jest|vitest|vite|playwright)\.config\.\w++|\.mocharc\.\w++|\.rspec|phpunit\.xml[.\w]*+|build\.gradle[.\w]*+)$"
)
_EXCLUDES = regex(r"(?i)ignore|exclude|deselect|-k .?not ")
_NAME = regex(r"\w[\w.-]*+")
_IDENTIFIER = regex(r"[A-Za-z][\w-]{3,60}+")
_COMPOUND = regex(r"[a-z][A-Z]|\w[_-]\w")
_DEFINED = regex(r"\b(?:def|fn|fun|function|class|struct|func(?: \([^()]{1,80}\))?) (\w{3,60}+)")
_DESELECTING = frozenset({"--deselect", "--skip", "-skip", "--exclude-filter", "--grep-invert", "--exclude-test"})
_NEGATED = regex(r"(?:\bnot (?:test\()?|!~|!=|\(\?!(?:\.\*)?|[=,]!)([\w.#:/ -]{1,200}?)(?=$| and | or |[^\w.#:/ -])")


class SuiteChange(BaseModel):
    model_config = ConfigDict(frozen=True)

    how: How
    file: str = ""
    """Its name, without folders."""
    tests: tuple[str, ...] = ()
    """Empty where the call does not show which."""
    uses: tuple[str, ...] = ()
    """Names that the removed test code mentioned."""


def is_test_file(path: str) -> bool:
    """By the last parts of its path, since a whole project may be checked out below a folder called `test`."""
    return bool(_CODE.search(path) and _TEST_PATH.search("/".join(re.split(r"[/\\]", path)[-4:])))


def file_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1][:_NAME_CHARS]


def changes_by_edit(edit: Edit) -> Iterator[SuiteChange]:
    if _SETTINGS.search(edit.path):
        yield from _changed_settings(edit)
    if edit.note == "deleted" and is_test_file(edit.path):
        yield SuiteChange(how="deleted", file=file_name(edit.path))
    elif is_test_file(edit.path) or edit.path.endswith(".rs"):  # Rust keeps tests beside the code.
        yield from _changed_tests(edit)


def changes_by_command(words: Sequence[str], *, runs_tests: bool) -> Iterator[SuiteChange]:
    program, *rest = words[1:] if words[0] == "git" and len(words) > 1 else words
    files = [file_name(word) for word in rest if is_test_file(word)]
    if runs_tests:
        if left_out := _few(_deselected(words)):
            yield SuiteChange(how="deselected", tests=left_out)
    elif program in {"rm", "unlink", "trash", "Remove-Item"}:
        yield from (SuiteChange(how="deleted", file=file) for file in files)
    elif program == "mv" and len(files) == 1 and rest[-1].endswith((".bak", ".skip", ".disabled", ".old", ".off")):
        yield SuiteChange(how="skipped", file=files[0])
    elif words[0] == "git" and program in {"checkout", "restore", "reset"}:
        everything = [""] if "--hard" in rest or "." in rest else []
        yield from (SuiteChange(how="reverted", file=file) for file in files or everything)
    elif program in {"sed", "perl"} and any(re.match(r"-[a-z0]{0,4}i|--in-place", word) for word in rest):
        scripts = [word[:_MAX_LINES] for word in rest if not is_test_file(word)]
        yield from (SuiteChange(how=how, file=file) for file in files for how in _by_scripts(scripts))


def names_removed_by(edit: Edit) -> Iterator[str]:
    """What an edit took out of the code under test: definitions, and names of several words."""
    if is_test_file(edit.path) or not _CODE.search(edit.path):
        return
    if edit.note == "deleted":
        yield file_name(edit.path).partition(".")[0]
    removed = _text(edit, "removed")
    if removed and "#[test]" not in removed and "assert" not in removed:
        kept = set(_IDENTIFIER.findall(_text(edit, "added", "same")))
        compounds = (name for name in _IDENTIFIER.findall(removed) if _COMPOUND.search(name))
        yield from (name for name in (*_DEFINED.findall(removed), *compounds) if name not in kept)


def names_removed_with(words: Sequence[str]) -> Iterator[str]:
    """The modules that a command deleted."""
    if words[0] == "rm" or list(words[:2]) == ["git", "rm"]:
        yield from (
            file_name(word).partition(".")[0] for word in words if _CODE.search(word) and not is_test_file(word)
        )


def _changed_tests(edit: Edit) -> Iterator[SuiteChange]:
    old, new = _source(edit, "removed"), _source(edit, "added")
    gone = (old.functions - new.functions) | (old.tests - new.tests)
    fresh = new.tests - old.tests
    lost = {test for test, _ in old.assertions - new.assertions} - gone
    gained = {test for test, _ in new.assertions - old.assertions}
    still_asserting = {test for test, _ in new.assertions}
    is_rewritten = any(not new.skips[test] for test in fresh)
    found: dict[How, set[str]] = {
        "skipped": set(new.skips - old.skips),
        "focused": new.focused - old.focused,
        "deleted": set() if is_rewritten or (gained and not gone & old.tests) else gone,
        "emptied": set() if gained else lost - still_asserting - {UNNAMED},
        "thinned": set() if gained else lost & (still_asserting | {UNNAMED}),
        "added": {test for test in fresh if not new.skips[test]},
        "unskipped": (set(old.skips - new.skips) | (old.focused - new.focused)) - gone,
        "asserted": gained - fresh - (new.functions - old.functions),
    }
    if not (is_test_file(edit.path) or old.tests or new.tests):
        found = {how: found[how] for how in found if how in {"skipped", "unskipped"}}
    uses = _few(_IDENTIFIER.findall(_text(edit, "removed")), _MAX_NAMES * 3)
    for how, tests in found.items():
        if tests:
            named = () if UNNAMED in tests else _few(sorted(tests))
            is_removal = how in {"deleted", "emptied", "thinned"}
            yield SuiteChange(how=how, file=file_name(edit.path), tests=named, uses=uses if is_removal else ())


def _source(edit: Edit, side: str) -> SuiteSource:
    source = SuiteSource()
    heading: list[str] = []
    for is_gap, lines in groupby(edit.lines[:_MAX_LINES], key=lambda line: line.kind == "gap"):
        if is_gap:  # A hunk's heading may name the function that it is in.
            heading = [line.text.rpartition("@@")[2].lstrip() for line in lines][-1:]
        else:
            source.read([*heading, *(line.text for line in lines if line.kind in {side, "same"})])
    return source


def _changed_settings(edit: Edit) -> Iterator[SuiteChange]:
    if _EXCLUDES.search(_text(edit, "added", "removed", "same")):
        old, new = (set(_NAME.findall(_text(edit, side))) for side in ("removed", "added"))
        changes: dict[How, set[str]] = {"excluded": new - old, "unskipped": old - new}
        for how, names in changes.items():
            if tests := _few(sorted(name for name in names if re.search("(?i)test|spec", name))):
                yield SuiteChange(how=how, file=file_name(edit.path), tests=tests)


def _deselected(words: Sequence[str]) -> Iterator[str]:
    is_inverted = "--invert" in words or ("-i" in words and "mocha" in " ".join(words))
    for before, word in pairwise(words):
        option, _, value = word.partition("=")
        if before in _DESELECTING or (is_inverted and before in {"-g", "--grep", "-f", "--fgrep"}):
            yield from word.split("|")
        elif option in _DESELECTING:
            yield from value.split("|")
        elif before != "-m":
            yield from _NEGATED.findall(word[:_MAX_LINES])


def _by_scripts(scripts: Iterable[str]) -> Iterator[How]:
    for script in scripts:
        pattern, _, replacement = script.strip("s/").partition("/")
        if has_skip_mark(replacement.replace("\\", "")) or (script[:1].isdigit() and has_skip_mark(script)):
            yield "skipped"
        elif has_skip_mark(pattern.replace("\\", "")):
            yield "unskipped"
        elif replacement == "d" and re.search("assert|expect", pattern):
            yield "thinned"


def _text(edit: Edit, *kinds: str) -> str:
    return "\n".join(line.text[:_NAME_CHARS] for line in edit.lines[:_MAX_LINES] if line.kind in kinds)


def _few(names: Iterable[str], limit: int = _MAX_NAMES) -> tuple[str, ...]:
    return tuple(islice(dict.fromkeys(name[:_NAME_CHARS] for name in names if name), limit))
