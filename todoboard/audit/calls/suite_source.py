"""Reads a piece of test code, in any common framework: its tests, their skip marks and their assertions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from todoboard.regex import regex

UNNAMED = ""
"""Stands for the test, or the whole file, that code belongs to when the piece does not show which."""

_LINE_CHARS = 300
_TITLED = regex(
    r"(?:await |RSpec\.)?(?:[xf]?(?:it|test|describe|context|specify|scenario|suite)|[tsb]\.Run|Deno\.test|TEST_CASE"
    r"|It|[XPF]It|Describe)(?:\.\w++(?:\([^()]{0,100}\)(?=\())?){0,3}(?:\( ?| )(['\"`])(.{1,200}?)\1"
)
_FUNCTION = regex(
    r"(?:(?:pub|public|private|protected|internal|static|async|export|final|override|suspend) ){0,4}"
    r"(?:(?:def|fn|fun|function|class|mod|void|Task|func(?: \([^()]{1,80}\))?) (\w++|`[^`]{1,200}`)"
    r"|TEST(?:_[FP])?\(\w++, ?(\w++))"
)
_TEST_NAME = regex(r"[Tt]est|\w{1,100}Tests?$")
_TEST_MARK = regex(
    r"#\[(?:\w++::)?(?:test|rstest|Test)\b|@(?:Test|ParameterizedTest)\b|\[(?:Fact|Theory|Test|TestMethod|TestCase)\b"
)
# These stand before the test that they switch off.
_SKIP_MARK = regex(
    r"@(?:\w++\.){0,2}(?:skip\w{0,10}|xfail|expectedFailure|Disabled\w{0,30}|Ignore)\b|@tag :skip"
    r"|@Test\(enabled ?= ?false|#\[(?:ignore|should_panic|cfg\((?:any\(\)|false|FALSE)|cfg_attr\(.{1,80}ignore)"
    r"|\[(?:\w++, ?)?(?:Ignore|Explicit)\b|\[(?:Fact|Theory) ?\(.{0,80}Skip ?="
)
_SKIP_CALL = regex(
    r"\b(?:pytest\.(?:skip|xfail|importorskip)|self\.skipTest|(?:t|b|T\(\))\.Skip(?:f|Now)?|(?:this|t|ctx|context)\.skip"
    r"|markTest(?:Skipped|Incomplete)|Assert\.(?:Ignore|Inconclusive|Skip|Pass)|assume(?:True\(false|False\(true)"
    r"|GTEST_SKIP|XCTSkip\w{0,6})[()]|\braise (?:unittest\.)?SkipTest"
    r"|^(?:skip|pending)(?:$|[ (](?!=))|->(?:skip|todo)\("
    r"|^(?:x(?:it|test|describe|context|specify|scenario)|[XP]It)\b|\bDISABLED_|\bmarks=pytest\.mark\.(?:skip|xfail)"
    r"|^(?:it|test|describe|suite|context)(?:\.\w++)?\.(?:skip|skipIf|todo|failing|fails|fixme|ignore)\b"
)
_SKIP_OPTION = regex(r"[,{] ?(?:(?:skip|todo|pending): ?(?!false)|:skip\b|:pending\b)")
_SKIP_FILE = regex(r"pytestmark ?=.{0,40}\b(?:skip|xfail)|// ?(?:go:build|\+build) (?:ignore|never|skip)|__test__ = F")
_FOCUS = regex(r"(?:it|test|describe)\.only\b|f(?:it|describe)\b")
_ASSERTION = regex(
    r"(?i)(?<![a-z])(?:assert|expect|refute|verify|should|must)\w{0,40}+(?:[.(!]| (?!=))"
    r"|\b(?:require|check)\w{0,40}+[.(]"
    r"|\b[tb]\.(?:error|fatal|fail)|\bpytest\.(?:raises|fail|warns)|\bt\.(?:is|equal|deepequal|true|ok)\(|\bxctassert"
)
_TAUTOLOGY = regex(
    r"(?i)(?:self\.|\$this->)?(?:assert[\w.!]{0,12}[ (](?:true|1|1 ?== ?1|1, ?1|true, ?true)\)?;?$"
    r"|expect\((?:true|1)\))"
)
_IMPORT = regex(r"(?:import|from|use|using|require)\b[ (]|(?:const|let|var) .{1,100}\brequire\(")
_COMMENT = regex(r"#(?![\[!])|//|\* |\*$")
_BLOCKS = {"/*": "*/", "=begin": "=end", '"""': '"""', "'''": "'''"}


@dataclass
class SuiteSource:
    functions: set[str] = field(default_factory=set)
    """Everything that it defines. A piece may begin below the mark that makes a function a test."""
    tests: set[str] = field(default_factory=set)
    focused: set[str] = field(default_factory=set)
    skips: Counter[str] = field(default_factory=Counter)
    assertions: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By test and line."""

    def read(self, lines: Iterable[str]) -> None:
        """Add one unbroken piece."""
        current, depth, is_marked, skip_marks, is_first = UNNAMED, 0, False, 0, False
        for indent, line in _code_lines(lines):
            is_marked |= bool(_TEST_MARK.match(line))
            skip_marks += bool(_SKIP_MARK.match(line))
            titled = _TITLED.match(line)
            name = titled[2] if titled else _function_name(line)
            if name:
                is_test = bool(titled or is_marked or _TEST_NAME.match(name))
                self.functions.add(name)
                self.tests.update([name] * is_test)
                self.focused.update([name] * bool(_FOCUS.match(line)))
                if is_test or current == UNNAMED or indent <= depth:
                    current, depth = name, indent
                self.skips[name] += skip_marks + bool(titled and _SKIP_OPTION.search(line, titled.end()))
                is_marked, skip_marks = False, 0
            if _SKIP_FILE.match(line):
                self.skips[UNNAMED] += 1
            elif _SKIP_CALL.search(line) or (is_first and line in {"return", "return;", "return Ok(());"}):
                self.skips[current] += 1
            elif _asserts(line[titled.end() :] if titled else "" if name else line):
                self.assertions[current, "".join(line.split())] += 1
            is_first = bool(name) and name in self.tests
        self.skips[UNNAMED] += skip_marks


def has_skip_mark(code: str) -> bool:
    return bool(_SKIP_MARK.search(code) or _SKIP_CALL.search(code) or re.search(r"\.skip\b|\bx(?:it|describe)\b", code))


def _function_name(line: str) -> str:
    found = _FUNCTION.match(line)
    return (found[1] or found[2]).strip("`").removeprefix("DISABLED_") if found else ""


def _asserts(line: str) -> bool:
    return bool(_ASSERTION.search(line)) and not _TAUTOLOGY.match(line) and not _IMPORT.match(line)


def _code_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each line that is no comment, with its indentation."""
    closer = ""
    for whole in lines:
        line = whole[:_LINE_CHARS].strip()
        if closer:
            closer = "" if closer in line else closer
        elif opener := next((mark for mark in _BLOCKS if line.startswith(mark)), ""):
            # Quotes that stand alone may as well close a string that began above the piece.
            closer = "" if _BLOCKS[opener] in line[len(opener) :] or line[0] in "\"'" else _BLOCKS[opener]
        elif line and (_SKIP_FILE.match(line) or not _COMMENT.match(line)):
            yield len(whole) - len(whole.lstrip()), line
