"""Splits a shell script into simple commands, and works out whose exit code the script reports.

It runs nothing and never fails: agents send broken shell too. `shlex` knows neither here-documents nor substitutions.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Exit = Literal["own", "shared", "echoed", "hidden"]
"""Whether the script's exit code is a command's own, may be a later command's, is printed, or says nothing of it."""

_MAX_NESTING = 20
_TOKEN = re.compile(
    r"""(?P<space>[ \t\r]+|\\\n) | (?P<comment>\#[^\n]*)
    | (?P<heredoc><<-?[ \t]*(?:'[^'\n]*'|"[^"\n]*"|\\?[\w.-]+))
    | (?P<redirect>(?:\d|&)?(?:>>|>&|>\||<<<|<&|>|<)(?!\())
    | (?P<operator>&&|\|\||\|&?|;;?|&|\n) | (?P<open>[<>]?\() | (?P<close>\))""",
    re.VERBOSE,
)
_BARE = re.compile(r"""(?P<substitution>\$\() | '(?P<literal>[^']*)'? | \\(?P<escaped>.) | (?P<quote>")
    | (?P<text>[^\s;&|<>()'"\\$]+|[$\\])""", re.VERBOSE | re.DOTALL)  # fmt: skip
_QUOTED = re.compile(r"""(?P<substitution>\$\() | \\(?P<escaped>["\\$`]) | (?P<quote>")
    | (?P<text>[^"\\$]+|[$\\])""", re.VERBOSE)  # fmt: skip
_LINE = re.compile(r"^.*", re.MULTILINE)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_OPENERS = frozenset({"{", "if", "while", "until", "for", "case"})
_CLOSERS = frozenset({"}", "fi", "done", "esac"})
_CONNECTIVES = frozenset({"then", "else", "elif", "do", "!"})
_NEVER_FAIL = frozenset({"echo", "printf", "true", "cd", "popd", "pwd", "date", "exit"})
_KEEP_THE_CODE = frozenset({"tail", "tee", "cat"})


@dataclass(slots=True)
class Command:
    """One simple command of a script."""

    words: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    """The files that its output is redirected to."""
    fed: str = ""
    """Its here-document."""
    then: str = ";"
    """The operator after it."""
    exit: Exit = "hidden"
    filtered: bool = False
    """Its output went through something that may have dropped the last lines."""


def parse(script: str) -> list[Command]:
    """Split a script into simple commands. Those inside `$(...)` come last."""
    parser = _Parser(script)
    return parser.read_list(depth=0) + parser.substituted


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.heredocs: list[tuple[str, Command]] = []
        self.substituted: list[Command] = []

    def read_list(self, depth: int) -> list[Command]:
        """Up to the end, or to the parenthesis that closes a substitution."""
        script = _Script()
        while self.position < len(self.text):
            token = _TOKEN.match(self.text, self.position)
            if token is None:
                script.add_word(self._read_word(depth))
                continue
            self.position = token.end()
            if token.lastgroup == "close" and depth and not script.parentheses:
                break
            if token.lastgroup == "heredoc":
                self.heredocs.append((token[0].lstrip("<- \t\\").strip("'\""), script.current))
            elif token[0] == "\n":
                self._read_heredocs()
            script.add_token(token.lastgroup, token[0])
        return script.finish(exit_is_reported=depth == 0)

    def _read_word(self, depth: int) -> str:
        parts, quoted, start = [], False, self.position
        while part := (_QUOTED if quoted else _BARE).match(self.text, self.position):
            self.position = part.end()
            if part.lastgroup == "quote":
                quoted = not quoted
            elif part.lastgroup == "substitution" and depth < _MAX_NESTING:
                inner = self.read_list(depth + 1)
                self.substituted += inner
                parts.append("$(…)")
            else:
                parts.append(part[part.lastgroup or 0])
        self.position = max(self.position, start + 1)
        return "".join(parts)

    def _read_heredocs(self) -> None:
        for delimiter, command in self.heredocs:
            lines, wanted = _LINE.finditer(self.text, self.position), delimiter.lstrip(" \t")
            end = next((line for line in lines if line[0].removesuffix("\r").lstrip(" \t") == wanted), None)
            command.fed = self.text[self.position : end.start() if end else None]
            self.position = end.end() if end else len(self.text)
        self.heredocs.clear()


class _Script:
    """Collects tokens into a flat list of commands. Of groups it keeps only what they do to exit codes."""

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.current = Command()
        self.redirect = ""
        self.parentheses = 0
        self.group_starts: list[int] = []
        self.closed_group: int | None = None
        self.masked: list[range] = []

    def add_word(self, word: str) -> None:
        redirect, self.redirect = self.redirect, ""
        if redirect:
            if redirect.endswith((">", ">|")) and not word.startswith("/dev/"):
                self.current.writes.append(word)
        elif self.current.words:
            self.current.words.append(word)
        elif word in _OPENERS:
            self.group_starts.append(len(self.commands))
            self.current.words += [word] if word in {"for", "case"} else []
        elif word in _CLOSERS:
            self._close_group()
        elif word not in _CONNECTIVES and not _ASSIGNMENT.match(word):
            self.current.words.append(word)

    def add_token(self, kind: str | None, text: str) -> None:
        if kind == "redirect":
            self.redirect = text
        elif kind == "operator":
            self._end_command({"\n": ";", ";;": ";", "|&": "|"}.get(text, text))
        elif kind == "open":
            self._end_command(";")
            self.parentheses += 1
            self.group_starts.append(len(self.commands))
        elif kind == "close":
            self._end_command(";")
            self.parentheses = max(self.parentheses - 1, 0)
            self._close_group()

    def finish(self, *, exit_is_reported: bool) -> list[Command]:
        self._end_command(";")
        if exit_is_reported:
            _trace_exits(self.commands)
            for group in self.masked[:_MAX_NESTING]:
                for position in group:
                    self.commands[position].exit = "hidden"
        return self.commands

    def _close_group(self) -> None:
        self.closed_group = self.group_starts.pop() if self.group_starts else None

    def _end_command(self, operator: str) -> None:
        if self.current.words:
            self.current.then = operator
            self.commands.append(self.current)
        elif self.closed_group is not None and self.commands:
            self.commands[-1].then = operator
            if operator in {"|", "||", "&"}:
                self.masked.append(range(self.closed_group, len(self.commands)))
        self.current, self.closed_group, self.redirect = Command(), None, ""


def _trace_exits(commands: Sequence[Command]) -> None:
    """Walks backwards, since what follows a command decides what becomes of its exit code."""
    options = " ".join(word for command in commands if command.words[0] == "set" for word in command.words)
    stops_on_error, pipefail = bool(re.search(r" -[a-z]*e|errexit", options)), "pipefail" in options
    following: Command | None = None
    onward: Exit = "own"  # What becomes of the exit code of the pipeline that `following` is part of.
    for command in reversed(commands):
        if following is not None and command.then == "|":
            command.filtered = following.filtered or following.words[0] not in _KEEP_THE_CODE
            command.exit = onward if pipefail and not command.filtered else "hidden"
        else:
            command.exit = onward = _exit_before(command.then, following, onward, stops_on_error=stops_on_error)
        following = command


def _exit_before(operator: str, following: Command | None, onward: Exit, *, stops_on_error: bool) -> Exit:
    if operator == "&":
        return "hidden"
    if following is None:
        return "own"
    if operator == ";" and following.words[0] in {"echo", "printf"} and "$?" in "".join(following.words):
        return "echoed"
    if onward in {"own", "shared"} and (operator == "&&" or (operator == ";" and stops_on_error)):
        return onward if following.words[0] in _NEVER_FAIL else "shared"
    return "hidden"
