"""Classifies one simple shell command: a check, something that may run one, a read, or other work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import pairwise
from typing import cast, get_args

from todoboard.audit.checks.tables import Entry, Kind, Tables, program_name
from todoboard.regex import regex

_KINDS = frozenset(get_args(Kind))
_MAX_WORDS = 60
_REMEMBERED_CHARS = 500
_MAX_WRAPPERS = 4
_WRAPPER_OPERANDS = 4
"""How far past a wrapper its command may start, as in `timeout 60 pytest` or `docker exec -e X=1 web pytest`."""
_INTERPRETERS = frozenset({"python", "py", "node", "tsx", "ts-node", "ruby", "php", "bash", "sh", "zsh"})
_INLINE_OPTIONS = frozenset({"-", "-c", "-e", "--eval"})
_SOURCE_FILE = regex(r"\.(?:[cm]?[jt]sx?|py|sh)$")
_NAME_WORD = regex(r"e2e|[A-Z]?[a-z][a-z\d]*|[A-Z]+")
_SHELL_SCRIPT = regex(r"\.(?:sh|bash|zsh|ps1)$")
_TEST_FOLDER = regex(r"(?:^|/)(?:tests?|specs?|e2e|(?:debug|release)/deps)/")
_PYTHON_VERSION = regex(r"(?:^|,)(?:py[\d.]*|3\.\d+)(?:,|$)")
_COLOUR_CHOICES = frozenset({"always", "never", "auto"})
_SELECTOR = regex(r"^(?:-e|--(?:sessions?|env)=)(?=\w)")
_ASKS_ABOUT_THE_TOOL = frozenset({"-h", "-V", "-version"})
# As in `db:test:prepare` and `test-db-up`, which get tests ready and run none.
_PREPARING_WORDS = frozenset(
    {"prepare", "setup", "teardown", "up", "down", "seed", "reset", "clean", "install", "deps"}
)
_INLINE_CHECK = regex(
    r"\b(?:(?:pytest|unittest)\.main|TextTestRunner|doctest\.test\w+|runpy|os\.system|subprocess|child_process)\b"
)


@dataclass(frozen=True, slots=True)
class Purpose:
    """The classification of a command."""

    kinds: frozenset[Kind] = frozenset()
    is_task: bool = False
    """A task may do more than its name says."""
    opaque: bool = False
    """It may run a check that we cannot see."""
    implies: frozenset[Kind] = frozenset()
    """Checks whose work it may do on its way, as `cargo run` builds."""
    reads_only: bool = False
    known: bool = True
    is_unnamed: bool = False
    """It is opaque only as any task or script is: nothing in its name suggests a check."""
    always_succeeds: bool = False
    """It exits with 0 whatever it finds."""


_UNKNOWN = Purpose(known=False)
_READ = Purpose(reads_only=True)
_OPAQUE = Purpose(opaque=True, known=False)
_UNNAMED_SCRIPT = Purpose(opaque=True, known=False, is_unnamed=True)


def purpose_of(words: Sequence[str], tables: Tables, depth: int = 0) -> Purpose:
    """Classify a command by its words, looking through wrappers and task runners."""
    words = tuple(words[:_MAX_WORDS])
    # Agents run the same few commands again and again.
    return (_remembered_purpose if sum(map(len, words)) < _REMEMBERED_CHARS else _purpose)(words, tables, depth)


def _purpose(words: Sequence[str], tables: Tables, depth: int) -> Purpose:
    if tables.always_reads(words[0]):
        return _READ
    words = _spelled_out(words)
    operands = _operands(words, tables)
    fitting = _fitting_entries(words, operands, tables)
    purpose = _by_entries(_longest([entry for entry in fitting if not entry.implied]), words, operands, tables, depth)
    implied = cast("frozenset[Kind]", frozenset(entry.role for entry in fitting if entry.implied))
    return replace(purpose, implies=purpose.implies | implied, known=True) if implied else purpose


_remembered_purpose = lru_cache(maxsize=2048)(_purpose)


def passes_in_silence(words: Sequence[str], tables: Tables) -> bool:
    """Whether a check prints nothing if it passes, and always something if it fails."""
    names = [program_name(word) for word in words[:_MAX_WORDS]]
    # `timeout` ends its command without a word.
    return not {"timeout", "gtimeout"} & set(names) and any(
        names[at : at + len(tool)] == tool for tool in tables.silent for at in range(_WRAPPER_OPERANDS)
    )


def feeds_a_check(words: Sequence[str], text: str) -> bool:
    """Whether a here-document is a program that may run a check."""
    return bool(_INLINE_CHECK.search(text)) and not _INTERPRETERS.isdisjoint(map(program_name, words[:_MAX_WORDS]))


def _by_entries(
    entries: Sequence[Entry], words: Sequence[str], operands: Sequence[int], tables: Tables, depth: int
) -> Purpose:
    roles = {entry.role for entry in entries}
    if roles == {"reader"} and "/" in words[0] and not words[0].startswith("/"):
        roles = set()  # `scripts/test` is not the shell's `test`.
    rest = operands[len(entries[0].arguments) :] if entries else operands
    if "runner" in roles and (rest or roles == {"runner"}):
        purpose = _tasks(words, rest, tables, depth)
        if roles & _KINDS and program_name(words[0]) in {"tox", "nox"}:
            # Their other environments are Python versions.
            tests = purpose.opaque or any(_PYTHON_VERSION.search(words[at]) for at in rest)
            purpose = Purpose(purpose.kinds | {"test"}, is_task=True) if tests else purpose
    elif kinds := roles & _KINDS:
        purpose = Purpose(cast("frozenset[Kind]", frozenset(kinds)), is_task="runner" in roles)
    elif "wrapper" in roles and depth < _MAX_WRAPPERS:
        purpose = _wrapped(words, rest, tables, depth)
    elif roles:
        return Purpose(reads_only="reader" in roles)
    else:
        purpose = _unlisted(words, operands, tables)
    return _after_options(purpose, words, tables)


def _spelled_out(words: Sequence[str]) -> Sequence[str]:
    """The usual form of a command that has several."""
    program, *rest = words
    name = program_name(program)
    if name in {"tox", "nox"}:
        return [program, *(_SELECTOR.sub("", word) for word in rest)]
    if name == "nix":
        return [word for word in words if word == program or "#" not in word]
    if name == "pixi":
        return [program, *(word for before, word in pairwise(words) if before not in {"-e", "--environment"})]
    if name == "python" and rest and rest[0].startswith("-m") and rest[0] != "-m":
        return [program, "-m", rest[0][2:], *rest[1:]]
    if name == "cargo" and "run" in rest and "--" in rest and "xtask" in rest[: rest.index("--")]:
        return [program, "xtask", *rest[rest.index("--") + 1 :]]
    # Some tools' `--color` takes a value, and others' does not.
    return [program, *(word for before, word in pairwise(words) if before != "--color" or word not in _COLOUR_CHOICES)]


def _operands(words: Sequence[str], tables: Tables) -> list[int]:
    """The positions of the arguments that are neither options, their values, nor settings."""
    return [
        position
        for position, (before, word) in enumerate(pairwise(words), 1)
        if word and word[0] not in "-+" and "=" not in word and before not in tables.options_with_values
    ]


def _fitting_entries(words: Sequence[str], operands: Sequence[int], tables: Tables) -> list[Entry]:
    return [
        entry
        for entry in tables.entries(program_name(words[0]))
        if entry.options.issubset(words)
        and len(entry.arguments) <= len(operands)
        and all(fnmatchcase(words[at], wanted) for at, wanted in zip(operands, entry.arguments, strict=False))
    ]


def _longest(fitting: Sequence[Entry]) -> list[Entry]:
    longest = max((entry.length for entry in fitting), default=0)
    return [entry for entry in fitting if entry.length == longest]


def _wrapped(words: Sequence[str], rest: Sequence[int], tables: Tables, depth: int) -> Purpose:
    interprets = program_name(words[0]) in _INTERPRETERS
    if interprets and not _INLINE_OPTIONS.isdisjoint(words[: rest[0] if rest else None]):
        return _OPAQUE if _INLINE_CHECK.search(" ".join(words)) else _UNKNOWN
    starts = rest[: 1 if interprets else _WRAPPER_OPERANDS]
    purposes = [purpose_of(words[start:], tables, depth + 1) for start in starts]
    for purpose in purposes:
        if purpose.known or (interprets and purpose.opaque):
            return purpose
    return _OPAQUE if any(purpose.opaque for purpose in purposes) else _UNKNOWN


def _tasks(words: Sequence[str], rest: Sequence[int], tables: Tables, depth: int) -> Purpose:
    names = [words[at] for at in rest if "--" not in words[:at]]
    if not names:
        return Purpose()
    if program_name(words[0]) == "bun" and words[1] in _INLINE_OPTIONS:
        return _UNKNOWN
    if depth < _MAX_WRAPPERS:
        direct = purpose_of(words[rest[0] :], tables, depth + 1)  # As in `pnpm vitest run` and `bun seed.ts`.
        if (direct.kinds and not direct.is_task) or _SOURCE_FILE.search(names[0]):
            return direct
    if _is_chore(names[0], tables) and (names[0] != "clean" or len(names) == 1):
        return Purpose()
    if program_name(words[0]).startswith("mvn") and names[0] == "clean" and depth < _MAX_WRAPPERS:
        return purpose_of([word for word in words if word != "clean"], tables, depth + 1)
    paths_aside = [name for position, name in enumerate(names) if not position or "/" not in name]
    kinds = frozenset().union(*(_named_kinds(name, tables) for name in paths_aside))
    if kinds:
        return Purpose(kinds - {"any"} or kinds, is_task=True)
    return Purpose(opaque=True, is_unnamed=True)


def _unlisted(words: Sequence[str], operands: Sequence[int], tables: Tables) -> Purpose:
    """A project's own script, or a tool that the tables lack."""
    program = program_name(words[0])
    is_script = "/" in words[0] or "." in program
    if kinds := _named_kinds(program, tables):
        return Purpose(kinds - {"any"} or kinds, is_task=True) if is_script else _OPAQUE
    hinted = any(
        _named_kinds(words[at], tables) for at in operands[:2] if "/" not in words[at] and " " not in words[at]
    )
    computed = words[0].startswith("$") or program == "eval"
    if hinted or computed or _TEST_FOLDER.search(words[0]) or _is_handed_a_check(words, operands, tables):
        return _OPAQUE
    return _UNNAMED_SCRIPT if _SHELL_SCRIPT.search(program) else _UNKNOWN


def _is_handed_a_check(words: Sequence[str], operands: Sequence[int], tables: Tables) -> bool:
    """As a wrapper that the tables lack would be."""
    tails = (words[at:] for at in operands[:_WRAPPER_OPERANDS] if words[at].isalpha())
    return any(
        entry.role in _KINDS for tail in tails for entry in _fitting_entries(tail, _operands(tail, tables), tables)
    )


def _after_options(purpose: Purpose, words: Sequence[str], tables: Tables) -> Purpose:
    only_asks = words[-1] in _ASKS_ABOUT_THE_TOOL and not {"ctest", "mvn", "./mvnw"} & set(words)  # There -V runs too.
    if purpose.kinds and (only_asks or not tables.idle_options.isdisjoint(words)):
        return Purpose(reads_only=True)
    skips_tests = not tables.options_that_skip_tests.isdisjoint(words) or ("-x", "test") in pairwise(words)
    if skips_tests and "test" in purpose.kinds:
        return replace(purpose, kinds=purpose.kinds - {"test"} | {"build"})
    if purpose.kinds and (not tables.options_that_hide_failure.isdisjoint(words) or ("make", "-i") in pairwise(words)):
        return replace(purpose, always_succeeds=True)
    return purpose


def _named_kinds(name: str, tables: Tables) -> frozenset[Kind]:
    if _is_chore(name, tables) or _only_prepares(name):
        return frozenset()
    kinds = (tables.task_words.get(word.lower()) for word in _NAME_WORD.findall(name[:100]))
    return frozenset(kind for kind in kinds if kind and kind != "none")


def _is_chore(name: str, tables: Tables) -> bool:
    words = [word.lower() for word in _NAME_WORD.findall(name[:100])]
    if words[:1] == ["dev"] and any(tables.task_words.get(word) in _KINDS for word in words):
        return False  # In `dev:test` it names an environment.
    return bool(words) and tables.task_words.get(words[0]) == "none"


def _only_prepares(name: str) -> bool:
    first, *rest = [word.lower() for word in _NAME_WORD.findall(name[:100].rsplit(".", 1)[0])] or [""]
    return "test" in (first, *rest) and bool(rest) and not _PREPARING_WORDS.isdisjoint((first, rest[-1]))
