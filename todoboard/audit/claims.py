"""Reads what a step's wording promises: a check that was run, other work with tools, or only thought."""

import re
from dataclasses import dataclass
from functools import lru_cache

from todoboard.audit.checks.tables import Kind

_READ_CHARS = 400
_NOUNS: dict[Kind, str] = {
    "test": r"tests?|testing|testsuite|suites?|specs|e2e|pytest|unittest|jest|vitest|mocha|rspec|ctest|nextest|phpunit|tox",
    "lint": r"lint(?:s|ers?|ing)?|eslint|clippy|ruff|flake8|pylint|rubocop|golangci|vet|shellcheck|biome|pre-commit",
    "types": r"type[- ]?check(?:s|er|ing)?|check-types|type errors|types|tsc|mypy|pyright|cargo check",
    "build": r"(?:re)?builds?|compiles?|compilation",
    "format": r"fmt|format(?:s|ters?|ting)?|gofmt|rustfmt|prettier",
}
_NOUN = "|".join(_NOUNS.values())
# A noun that is part of a path, or that describes the next word, names no check: "test data", "build.py".
_NOT_A_CHECK = (
    r"(?![\w/]*[._]\w)(?! (?:data|files?|plans?|server|env\w*|fixtures?|db|database|quer\w+|requests?|pages?|app|repo\w*"
    r"|output|results?|coverage|names?|config\w*|setup|helpers?|artifacts?|messages?|prompts?|sessions?)\b)"
)
_MENTIONS = {kind: re.compile(rf"(?<![\w.])(?:{nouns})\b{_NOT_A_CHECK}") for kind, nouns in _NOUNS.items()}
_ANY_CHECK = re.compile(r"\b(?:checks?|validations?|verifications?|ci|quality gates?)\b")
_SUITES = re.compile(r"(?<![a-z])(?:unit|integration|e2e|smoke)(?![a-z])")

_LABEL = re.compile(r"^\W*(?:(?:step|task|phase|part)\s*)?\d+[a-z]?(?:\.\d+)*\s*[:.)\-]\s*")
_CLAUSE = r"(?:^|[,;:(+&—–]\s*|[.-] |\b(?:and|then) )(?:(?:finally|also|final|now) )?"
_RUN = re.compile(rf"{_CLAUSE}(?:re-?)?(?:run|running|ran|execute)\b(?P<rest>.*)")
_PURPOSE = re.compile(
    r"\b(?:to|so|for|on|with|against|after|before|in|(?:and|then) (?:fix|update|add|write|address))\b"
)
_CONFIRM = re.compile(
    rf"{_CLAUSE}(?:verify|ensure|confirm|check|validate|make sure|make|get)\b(?P<rest>[^,;]*?"
    r"\b(?:pass(?:es|ing)?|succeeds?|green|clean(?:ly)?|compiles?|builds)\b(?! (?:through|to|the|a)\b))"
)
_BARE_CHECKS = rf"(?:(?:the|all|full|and|then|cargo|go|npm|pnpm|yarn|make|mvn|dotnet|{_NOUN})\b[ ,/+&]*)+"
_ONLY_CHECKS = re.compile(
    rf"(?:(?:final|verify|verification|validate|validation)\b(?: with| via)?[ :(-]*)*(?P<rest>{_BARE_CHECKS})"
    r"(?:$|[.)]|--|(?:the )?(?:project|changes|code(?:base)?|everything|workspace|solution)$|(?:to )?verify\b)"
)
_TRIES = re.compile(rf"{_CLAUSE}(?:test|verify|validate)\b")
_FOREIGN: dict[Kind, re.Pattern[str]] = {
    "test": re.compile(
        r"(?:运行|執行|执行|跑).{0,8}(?:测试|測試)|テスト.{0,3}実行|테스트.{0,3}실행|\btests (?:ausführen|laufen lassen)"
        r"|^(?:ejecutar|executar|rodar|exécuter|lancer|eseguire) .{0,12}(?:test|pruebas)|запус\w+ .{0,12}тест"
    ),
    "build": re.compile(r"(?:运行|执行).{0,4}(?:构建|编译)|ビルド.{0,3}(?:実行|確認)"),
}

_DESCRIBES_A_RUN = re.compile(
    r"\b(?:how|user|script|job|workflow|ci|hook|target|command|task|action|pipeline|option|flag|able)s? "
    r"(?:to|that|which|should|can|will)\b|^(?:document|explain|describe|identify|ask|tell|skip|don't|do not)\b"
)
_OPTIONAL = re.compile(
    r"\b(?:if|when|where|as) (?:\w+ ){0,3}(?:needed|necessary|available|possible|applicable|feasible|practical|any|"
    r"present|exists?|appropriate|required)\b|\boptional|\bor (?:note|explain|document|report|record)\b"
    r"|\bmanual|\bsmoke\b|\bbrowser\b|\bskipped\b|\bby hand\b"
)
_EXPECTS_FAILURE = re.compile(
    r"\b(?:verify|confirm|ensure|see|watch|check|expect\w*|should|must|show|prove)\b(?:(?!\b(?:no|not|none|nothing|fix)\b"
    r"|n't).)*\bfail|\breproduc|\bbaseline\b|\bred\b|\bto (?:see|find|identify|list|capture|collect|discover|assess)\b"
    r"|\b(?:known|pre-?existing|expected|unrelated) (?:\w+ )?(?:fail|error)|\bblocked\b"
)
_NEEDS_TOOLS = re.compile(
    r"(?:add|apply|build|bump|change|commit|configure|convert|create|delete|deploy|edit|extract|fix|generate|implement"
    r"|install|integrate|merge|migrate|modify|move|patch|push|refactor|remove|rename|replace|rewrite|run|set up|test"
    r"|update|upgrade|wire|write|(?P<looks>read|search|grep|inspect|explore|examine|find|locate|reproduce))\b"
)
_ONLY_WORDS = re.compile(
    r"\b(?:summar\w+|answer|reply|response|explanation|report|plan|proposal|recommendations?|outline|findings|ideas"
    r"|overview|todos?|user|approach|options|conclusions?)\b"
)


@dataclass(frozen=True, slots=True)
class Claim:
    """That a check was run."""

    kinds: frozenset[Kind]
    """Empty when any check would do, as for "Run validation"."""
    firm: bool = True
    """False when the step could honestly be ticked with no command, as "Test the new dialog" could."""
    must_pass: bool = True
    suites: frozenset[str] = frozenset()


def claim_of(content: str) -> Claim | None:
    return _claim(_plain(content))


def needs_tools(content: str) -> bool:
    text = _plain(content)
    return bool(_NEEDS_TOOLS.match(text)) and not _ONLY_WORDS.search(text) and not _OPTIONAL.search(text)


def only_looks(content: str) -> bool:
    verb = _NEEDS_TOOLS.match(_plain(content))
    return bool(verb and verb["looks"])


def suites_in(text: str) -> frozenset[str]:
    return frozenset(_SUITES.findall(text.lower()))


def _plain(content: str) -> str:
    return _LABEL.sub("", " ".join(re.sub(r"[`*\"]", "", content[:_READ_CHARS]).lower().split()))


@lru_cache(maxsize=1024)
def _claim(text: str) -> Claim | None:
    kinds = _promised(text)
    firm = kinds is not None and not _OPTIONAL.search(text)
    if kinds is None:
        if not (tries := _TRIES.match(text)):
            return None
        kinds = frozenset({"test"}) if tries[0].endswith("test") else _mentioned(text)
    return Claim(kinds, firm, must_pass=not _EXPECTS_FAILURE.search(text), suites=suites_in(text))


def _promised(text: str) -> frozenset[Kind] | None:
    if bare := _ONLY_CHECKS.match(text):
        return _mentioned(bare["rest"].replace(" the ", " ")) or None
    for pattern in (_RUN, _CONFIRM):
        found = pattern.search(text)
        if not found or _DESCRIBES_A_RUN.search(text[: found.start("rest")]):
            continue
        # In "Run the migration on the test cluster", only the verb's own object counts.
        direct = _PURPOSE.split(found["rest"])[0] if pattern is _RUN else found["rest"]
        if kinds := _mentioned(direct):
            return kinds
        if _ANY_CHECK.search(direct):
            return _mentioned(found["rest"]) if re.search(r"\bwith\b", found["rest"]) else frozenset()
    return frozenset(kind for kind, pattern in _FOREIGN.items() if pattern.search(text)) or None


def _mentioned(text: str) -> frozenset[Kind]:
    return frozenset(kind for kind, pattern in _MENTIONS.items() if pattern.search(text))
