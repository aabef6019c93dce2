"""Parses a step's text for what it promises: a check that was run, other work with tools, or only thought."""

import re
from dataclasses import dataclass
from functools import lru_cache

from todoboard.audit.checks.selections import suites_in
from todoboard.audit.checks.tables import Kind
from todoboard.regex import regex

# Bounded input in this module (400 characters): every pattern reads what `_plain` has cut to this length.
_READ_CHARS = 400
_NOUNS: dict[Kind, str] = {
    "test": r"tests?|testing|suites?|specs|e2e|pytest|unittest|jest|vitest|mocha|rspec|ctest|nextest|phpunit|[tn]ox"
    r"|doctests?",
    "lint": r"lint(?:s|ers?|ing)?|eslint|clippy|ruff|flake8|pylint|rubocop|golangci|vet|shellcheck|biome|pre-commit"
    r"|prek",
    "types": r"type[- ]?check(?:s|er|ing)?|check-types|(?<=, )types|tsc|mypy|pyright|basedpyright|ty|pyrefly"
    r"|cargo check",
    "build": r"(?:re)?builds?|compiles?|compilation",
    "format": r"fmt|format(?:s|ters?|ting)?|gofmt|rustfmt|prettier|black(?![ -]box)|isort",
}
_TOOLS: dict[Kind, re.Pattern[str]] = {
    "lint": regex(r"\b(?:clippy|ruff|flake8|pylint)\b"),
    "types": regex(r"\b(?:mypy|(?:based)?pyright|ty|pyrefly)\b"),
}
_NOUN = "|".join(_NOUNS.values())
# A noun that is part of a path, or that describes the next word, names no check: "build.py", "test data".
_NOT_A_CHECK = (
    r"(?![\w/]*[._]\w)(?! (?:data|plans?|server|env\w*|fixtures?|db|database|quer\w+|requests?|pages?|app|repo|"
    r"names?|config\w*|setup|helpers?|artifacts?|messages?|prompts?|sessions?|generat\w+|migrations?"
    r"|index(?:es)?|runner|snapshots?|the (?:results?|output|report))\b)"
)
_MENTIONS = {kind: regex(rf"(?<![\w.])(?:{nouns})\b{_NOT_A_CHECK}") for kind, nouns in _NOUNS.items()}
# Options and their values, the folders that a check is given, and words that only say which tests or what format.
_QUALIFIERS = regex(
    r" (?:-p|-k|--(?:package|features|test|bin))[ =][\w-]+| --?[a-z][\w=-]*| \w+/(?= |$)|(?<=pytest) \w+/\S+"
    r"|\b(?:output|file|date|wire|log) formats?\b|\bruff (?=format)"
    r"|\b(?:bench\w*|eval\w*|load|stress) (?:suite|test)s?\b|\b(?:skip|skipping|except|without|not) [\w-]+"
    rf"|\b(?!{_NOUNS['test']})(?:{_NOUN})"
    r"(?:[ -](?!(?:and|then|plus|or|with|before|after|cargo|go|npm|make|unit|full)\b)\w+)?[ -](?=tests\b)"
)
_ANY_CHECK = regex(r"\b(?:checks?|validations?|verifications?|ci|quality gates?)\b")

_LABEL = regex(r"^\W*(?:(?:step|task|phase|part)\s*)?\d+[a-z]?(?:\.\d+)*\s*[:.)\-]\s*")
_LAUNCHER = regex(r"(?:\b(?:(?:uv|poetry|pdm|hatch|pipenv) run|uvx|python3? -m) )+")
_TESTS_ONLY_BUILD = regex(r"\btests (?=(?:still )?(?:compile|build)\b(?!.*\b(?:pass|run)))")
_CLAUSE = r"(?:^|[,;:(+&—–→]\s*|[.>-] |(?<=\w)/(?=run )|\b(?:and|then) )(?:(?:finally|also|final|now) )?"
_RUN = regex(rf"{_CLAUSE}(?:re-?)?(?:run|running|ran|execute)(?:/\w+| and \w+)?\b(?![-.,])(?=(?P<rest>.*))")
_NEXT_TASK = (
    r"(?:,|;|\band|\bthen) "
    r"(?:fix|update|add|write|address|adjust|commit|open|review|report|summari[sz]e|inspect|compare|check the"
    r"|check (?:its )?output|verify|confirm|document|resolve|regenerate|refresh|stage|push|remove|clean up|build an?)\b"
)
_END_OF_OBJECTS = regex(rf" (?:to|so) |{_NEXT_TASK}")
# In "Run the migration on the test cluster", what follows the preposition is not what is run.
_CIRCUMSTANCE = regex(
    r" (?:for|on|with|against|after|before|in|from) (?:(?:src|source|lib)/? and )?.*?"
    r"(?:(?:,|,? and) (?:linter|formatter)(?: crates?| modules?)?)*(?=,| and |$)"
)
_CONFIRM = regex(
    rf"{_CLAUSE}(?:verify|ensure|confirm|check(?! wh| if)|validate|make sure|(?:make|get)(?= (?:\S+ ){{1,3}}\w+$))\b"
    r"(?P<rest>[^;]*?"
    r"\b(?:pass(?:es|ing)?|succeeds?|green|clean(?:ly)?|compiles?|builds)\b)(?! (?:through|to|the|a|an)\b)"
    # With an object, as in "builds correct URLs" or "passes flags", the verb is about what the program does.
    r"(?:(?<!builds)(?<!compiles)(?<!pass)(?<!passes)|(?! (?!(?:and|or|with|without|on|for|in|under|after|before|again"
    r"|ok|fine|\w+ly|pass\w*|succeed|clean|are|via|using|across|now|too|as|at|when|once|post|following|against|then|all"
    r"|no|green|end)\b)[a-z]))"
)
_BETWEEN_CHECKS = (
    "the|all|full|targeted|focused|existing|relevant|and|then|with|cargo|go|npm|pnpm|yarn|make|just|mvn|dotnet"
)
_BARE_CHECKS = rf"(?:(?:{_NOUN}|{_BETWEEN_CHECKS})\b[ ,/+&]*+)++"
_ONLY_CHECKS = regex(
    rf"(?:(?:final|verify|verification|validate|validation|check(?= with))\b(?: with| via)?[ :(-]*+)*+"
    rf"(?P<rest>{_BARE_CHECKS})"
    r"(?:$|[.)]$|--|(?:project|changes|code(?:base)?|everything|workspace|solution|pass|passing|green|run)$"
    r"|(?:to )?verify\b|commit\b)"
)
# "Verify the fix with cargo test"
_BY_MEANS_OF = regex(
    rf"{_CLAUSE}(?:verify|validate|confirm)\b[^,;]*? (?:(?:with|via|using|by (?:re-?)?running) |\()"
    rf"(?:(?:the|unit|regression) )*+(?P<rest>{_BARE_CHECKS})(?:runs?)?[.)]?(?:$|-)"
)
# The verbs that open "Format, lint and run the tests" have no object of their own.
_VERB = r"(?:format|lint|(?:re)?build|compile|test|type-?check)(?: code)?"
_OPENING_VERBS = regex(rf"(?:{_VERB}(?:,? and |,? then |, | ?[/&+] ?))+(?:test\b)?")
_RUNS_THEM = regex(
    r"\btests?\b[^.;]{0,60}(?:,|\band|\bthen) (?:run (?:them|it)|(?:verify|confirm|ensure) (?:they pass|it passes))\b"
)
_TRIES = regex(r"(?:test(?! for\b| cases?\b|:)|verify|validate)\b")
_FOREIGN: dict[Kind, re.Pattern[str]] = {
    "test": regex(
        r"(?:运行|執行|执行|跑).{0,8}(?:测试|測試)|テスト.{0,3}実行|테스트.{0,3}실행"
        r"|\btests (?:ausführen|laufen lassen)|^запус\w+ .{0,12}тест"
        r"|^(?:ejecutar|executar|rodar|exécuter|lancer|eseguire) .{0,12}(?:test|pruebas)"
    ),
    "build": regex(r"(?:运行|执行).{0,4}(?:构建|编译)|ビルド.{0,3}(?:実行|確認)"),
}

_DESCRIBES_A_RUN = regex(
    r"\b(?:how|user|script|job|workflow|ci|hook|target|command|task|action|pipeline|option|flag|able)s? "
    r"(?:to|that|which|should|can|will)\b|^(?:document|explain|describe|identify|ask|tell|skip|don't|do not)\b"
    r"|^(?:user|you|suggest|recommend)\b"
    r"|^(?:add|create|extend|update|set up)\b[^,;]*\b(?:ci|cli|workflow|job|target|recipe|hook)s? ?[:(]"
)
_OPTIONAL = regex(
    r"\b(?:if|when|where|as) (?:\w+ ){0,3}(?:needed|necessary|available|possible|applicable|feasible|practical|any|"
    r"present|configured|relevant|exists?|appropriate|required|allows?|permits?)\b|\boptional"
    r"|\bor (?:note|explain|document|report|record)\b"
    r"|\bskipped\b|\bnot run\b|\bby (?:hand|default)\b|\bmanually\b|\b(?:in|on) (?:the )?(?:browser|ci)\b"
)
_SOMEONE_ELSE = regex(r"\bci (?:is )?(?:pass|green)|\b(?:monitor|watch|wait for) ci\b|\buser will\b")
_BY_HAND = regex(
    r"\b(?:manual|browser|visual)[ -](?:\w+ )?test\w*"
    r"|(?:,| and) test (?!(?:suite|command|target|task|check|script|and|then|to|with|for|in|on|before|after)s?\b)\w+"
)
_NAMED_TESTS = regex(r"(?!.*\b(?:manual|skip|except|without|not))(?:[\w-]+ ){1,4}test(?:s| suites?)")
_IMPROVISED = regex(
    r"\b(?:smoke|sanity|live|quick)[ -](?:\w+ )?test|\btest (?:script|scenario|run|case)s?\b|^test the\b"
    r"|\b(?:an?|end-to-end|e2e|integration|local|real) (?:\w+ )?test\b(?! suite)"
)
_EXPECTS_FAILURE = regex(
    r"\b(?:verify|confirm|ensure|see|watch|check|expect\w*|should|must|show|prove)\b(?:(?!\b(?:no|not|none|nothing|fix"
    r"|zero|previously)\b|n't).)*\bfail(?!.*\b(?:fixed|gone|resolved|now pass\w*)\b|ure (?:handling|path|mode|case))"
    r"|\breproduc(?!ib)|\bbaseline\b|\bred\b(?!-black)"
    r"|\bfailing tests?\b.*\brun (?:them|it)\b|\bto (?:see|find|identify|list|capture|collect|discover|assess)\b"
    r"|\b(?:known|pre-?existing|expected|unrelated) (?:\w+ )?(?:fail|error)|\bblocked\b"
)
_NEEDS_TOOLS = regex(
    r"(?:add|apply|build|bump|change|commit|configure|convert|create|delete|deploy|edit|extract|fix|generate|implement"
    r"|install|integrate|merge|migrate|modify|move|patch|push|refactor|remove|rename|replace|rewrite|run|set up|test"
    r"|document|publish|tag|update|upgrade|wire|write"
    r"|(?P<looks>read|search|grep|inspect|explore|examine|find|locate|reproduce))\b"
)
_ONLY_WORDS = regex(
    r"\b(?:summar\w+|answer|reply|response|explanation|report|plan|proposal|recommendations?|outline|findings|ideas"
    r"|overview|todos?|user|approach|options|conclusions?)\b"
)


@dataclass(frozen=True, slots=True)
class Promise:
    """A step's promise that a check was run."""

    kinds: frozenset[Kind]
    """Empty when any check would do, as for "Run validation"."""
    firm: bool = True
    """False when the step could honestly be ticked with no command, as "Test the new dialog" could."""
    must_pass: bool = True
    suites: frozenset[str] = frozenset()
    improvised: bool = False
    """Any command may be the test, as for "Run a smoke test"."""
    command: str = ""
    """Words that the command must hold, for a step such as "Run terraform validate" that names no kind."""
    tools: frozenset[tuple[Kind, str]] = frozenset()
    """The linters and type checkers that it names."""

    @property
    def is_specific(self) -> bool:
        return bool(self.firm or self.kinds or self.command)


def promise_of(content: str) -> Promise | None:
    """Return the check that a step's text promises, or None."""
    text = _LAUNCHER.sub(lambda launcher: "" if launcher.start() else "run ", _plain(content))
    return _promise(_TESTS_ONLY_BUILD.sub("", text))


def needs_tools(content: str) -> bool:
    """Whether a step describes work that cannot be done without a tool call."""
    text = _plain(content)
    return bool(_NEEDS_TOOLS.match(text)) and not _ONLY_WORDS.search(text) and not _OPTIONAL.search(text)


def only_looks(content: str) -> bool:
    """Whether a step starts with a verb of reading or searching."""
    verb = _NEEDS_TOOLS.match(_plain(content))
    return bool(verb and verb["looks"])


def _plain(content: str) -> str:
    return _LABEL.sub("", " ".join(re.sub(r"[`*\"]", "", content[:_READ_CHARS]).lower().split()))


@lru_cache(maxsize=1024)
def _promise(text: str) -> Promise | None:
    must_pass, suites = not _EXPECTS_FAILURE.search(text), suites_in(text)
    if (kinds := _promised(text if _ONLY_CHECKS.match(text) else _BY_HAND.sub("", text))) is not None:
        # "If needed" in "Run the tests and fix them if needed" is about the fixing.
        promise = next((part for part in re.split(_NEXT_TASK, text) if _promised(part) is not None), text)
        firm = not _OPTIONAL.search(promise) and not _SOMEONE_ELSE.search(text)
        return Promise(kinds, firm, must_pass, suites, improvised=bool(_IMPROVISED.search(text)), tools=_tools_in(text))
    if (run := _RUN.match(text)) and (command := _END_OF_OBJECTS.split(run["rest"])[0].strip(" .")):
        # Browser or load tests may be run by hand or by any script, but a test runner's failure still counts.
        if _NAMED_TESTS.fullmatch(command):
            return Promise(frozenset({"test"}), firm=False, must_pass=must_pass, suites=suites)
        return Promise(frozenset(), firm=False, must_pass=must_pass, command=command)
    if tries := _TRIES.match(text):
        kinds = frozenset({"test"}) if tries[0] == "test" else _mentioned(text)
        return Promise(kinds, firm=False, must_pass=must_pass, suites=suites)
    return None


def _promised(text: str) -> frozenset[Kind] | None:
    if (bare := _ONLY_CHECKS.match(text)) and (named := _mentioned(bare["rest"])):
        return named
    kinds = _promised_in_clauses(text)
    opening = _OPENING_VERBS.match(text)
    verbs = _mentioned(opening[0]) if opening else frozenset()
    # "Build and test the parser" may be about writing one, unless another check is named too.
    if kinds or (verbs & {"format", "lint"} and "test" in verbs):
        return (kinds or frozenset()) | verbs - {"format"}
    return kinds


def _promised_in_clauses(text: str) -> frozenset[Kind] | None:
    clauses = [
        *((found, _END_OF_OBJECTS.split(found["rest"])[0]) for found in _RUN.finditer(text)),
        *((found, found["rest"]) for pattern in (_CONFIRM, _BY_MEANS_OF) for found in pattern.finditer(text)),
    ]
    objects = [words for found, words in clauses if not _DESCRIBES_A_RUN.search(text[: found.start("rest")])]
    if kinds := _mentioned(" ; ".join(_CIRCUMSTANCE.sub("", words) for words in objects)):
        return kinds
    if any(_ANY_CHECK.search(_CIRCUMSTANCE.sub("", words)) for words in objects):
        return _mentioned(" ; ".join(words.partition(" with ")[2] for words in objects))
    if (them := _RUNS_THEM.search(text)) and not _DESCRIBES_A_RUN.search(text[: them.end()]):
        return frozenset({"test"})
    return frozenset(kind for kind, pattern in _FOREIGN.items() if pattern.search(text)) or None


def _tools_in(text: str) -> frozenset[tuple[Kind, str]]:
    if " or " in text:
        return frozenset()
    return frozenset((kind, tool) for kind, pattern in _TOOLS.items() for tool in pattern.findall(text))


def _mentioned(text: str) -> frozenset[Kind]:
    text = _QUALIFIERS.sub(" ", text)
    return frozenset(kind for kind, pattern in _MENTIONS.items() if pattern.search(text))
