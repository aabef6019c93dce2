"""Splits a sentence into words, and notes which of them name a check."""

import re
from typing import NamedTuple

from todoboard.audit.checks.commands import purpose_of
from todoboard.audit.checks.tables import Kind, built_in_tables
from todoboard.regex import regex

_TOKEN = regex(
    r"`(?P<code>[^`]{1,300})`"
    r'|(?P<quotation>"[^"`]{1,200}"|“[^“”]{1,200}”)'
    r"|(?P<address>(?<=\])\([^()\s]{1,500}\))"
    r"|\d++(?:,\d{3})*+(?:/\d++)?(?![\w.-]\w)"
    r"|[^\W_]++(?:(?:[-'./:+]|_{1,2})[^\W_]++)*+"
    r"|--|->|=>|[,;:()|&+/?=—–→✅✓✔☑❌✗✘-]"
)
_JOINED = regex(
    r"\b(?:(type)[ -](check(?:s|ing|er|ed)?)|(go|cargo) (vet|check|clippy|fmt)"
    r"|(static) (analysis)|(pre)[ -](commit))\b",
    re.IGNORECASE,
)
_TEST_NAME = regex(r"[Tt]est_?[A-Z_]|test_|\S{0,200}(?:[._](?:test|spec)\.\w|Tests?$|/test_)|tests?/")
_ENVIRONMENT = regex(r"[A-Z_]++=")

_NOUNS: dict[Kind, str] = {
    "test": "test tests spec specs suite suites testsuite e2e doctests unittests",
    "lint": "lint lints linter linters linting staticanalysis",
    "types": "types typecheck typechecks typechecking typechecker typescript typing",
    "build": "build builds compile compilation compiler",
    "format": "format formatting formatter fmt",
    "any": "checks ci verification validation validations gates precommit hooks",
}
_TOOLS: dict[Kind, str] = {
    "test": "pytest unittest jest vitest mocha rspec phpunit junit ctest playwright cypress nextest xunit minitest",
    "lint": "eslint ruff flake8 pylint clippy cargoclippy biome oxlint golangci-lint golangci rubocop vet govet "
    "shellcheck staticcheck stylelint checkstyle ktlint swiftlint phpcs ultracite",
    "types": "mypy pyright tsc phpstan psalm sorbet cargocheck",
    "format": "prettier gofmt rustfmt cargofmt",
}
_KINDS = {word: kind for table in (_NOUNS, _TOOLS) for kind, words in table.items() for word in words.split()}
_TOOL_NAMES = {word: word.removeprefix("cargo") for words in _TOOLS.values() for word in words.split()}
_TOOL_NAMES |= {"govet": "vet"}
TOOLS = frozenset(_TOOL_NAMES.values())


class Word(NamedTuple):
    text: str
    """In lower case. Code keeps its backticks, so that it never reads as a word of the sentence."""
    kinds: tuple[Kind, ...] = ()
    """The checks that it names."""
    names: str = ""
    """The tool, command or test that it names, which a run's command may mention too."""

    @property
    def number(self) -> int | None:
        digits = self.text.partition("/")[0].replace(",", "")
        return int(digits) if digits.isdecimal() and len(digits) < 10 else None


def words_in(sentence: str) -> list[Word]:
    joined = _JOINED.sub(_joined, sentence.replace("’", "'")) if "`" not in sentence else _joined_outside_code(sentence)
    return [_word(found) for found in _TOKEN.finditer(joined) if found.lastgroup != "address"]


def _joined_outside_code(sentence: str) -> str:
    parts = sentence.replace("’", "'").split("`")
    parts[::2] = [_JOINED.sub(_joined, part) for part in parts[::2]]
    return "`".join(parts)


def _joined(found: re.Match[str]) -> str:
    return "".join(filter(None, found.groups()))


def _word(found: re.Match[str]) -> Word:
    if found.lastgroup == "quotation":
        return Word("“”")
    if found.lastgroup == "code":
        return _code(found["code"])
    text = found[0].lower()
    if kind := _KINDS.get(text):
        return Word(text, (kind,), _TOOL_NAMES.get(text, ""))
    if "/" in text and all(part in _KINDS for part in text.split("/")):
        return Word(text, tuple(dict.fromkeys(_KINDS[part] for part in text.split("/"))))
    return Word(text, ("test",), text) if _TEST_NAME.match(found[0]) else Word(text)


def _code(code: str) -> Word:
    kinds: set[Kind] = set()
    commands = [[word for word in part.split() if not _ENVIRONMENT.match(word)] for part in code.split("&&")]
    for words in filter(None, commands):
        kinds |= purpose_of(words, built_in_tables()).kinds
    text = code.lower().strip()
    if not kinds and (kind := _KINDS.get(text.partition(":")[0]) or ("test" if _TEST_NAME.match(code) else None)):
        kinds = {kind}
    if kinds == {"types", "build"}:
        kinds = {"types"}  # As `tsc`: one command, and one claim.
    return Word(f"`{text}`", tuple(sorted(kinds)), " ".join(commands[-1]).lower())
