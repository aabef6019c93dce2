"""Matches what a script echoes with its real output, since `pytest && echo ok` and `echo $?` show the way it took."""

import re
from collections.abc import Sequence
from functools import cached_property

from todoboard.audit.checks.outputs import plain_lines
from todoboard.audit.checks.tables import built_in_tables
from todoboard.audit.shell.states import NONZERO, State, is_known

# The codes that are left out are those of a command that was stopped, which is no failure.
_FAILING_CODE = r"(?!(?:124|130|137|141|143)\b)[1-9]\d{0,2}"
_MAX_LINE_CHARS = 200


class Output:
    """A script's real output, and the lines in it that the script's own `echo` may have printed."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._places: dict[str, set[int]] = {}
        self._ambiguous: set[int] = set()

    @cached_property
    def _lines(self) -> list[str]:
        return plain_lines(self._text)

    def complains_of(self, program: str) -> bool:
        """Whether it holds an error such as `cd: app: No such file or directory`."""
        return f"{program}:" in self._text or (program in {"source", "."} and "such file" in self._text)

    def heard(self, words: Sequence[str], *, is_direct: bool, is_last: bool) -> str | None:
        """Return the line that an `echo` prints, if the output holds it.

        An echo whose text goes to a pipe or a file may show up anywhere, so its lines tell nothing from then on.
        """
        line = printed_by(words)
        if line is None:
            return None
        if not is_known(line):
            self._set_aside(line.partition("$")[0], is_last=is_last)
            return None
        # Any program may print a number or a row of dashes.
        is_distinct = any(map(str.isalpha, line))
        if not is_distinct and not (is_last and (line.isdecimal() or line == NONZERO)):
            return None
        places = self._places.get(line) or self._find(line, 0 if is_distinct else max(len(self._lines) - 1, 0))
        if places and (not is_direct or self._is_a_summary(line)):
            self._ambiguous |= places
        elif places:
            self._places[line] = places
            return line
        return None

    def agrees_with(self, state: State) -> bool:
        """Whether a way through the script prints each line that was heard, in order. More may have been cut off."""
        printed = iter(state.printed)
        expected = sorted(set[int]().union(*self._places.values()) - self._ambiguous)
        return all(any(place in self._places[line] for line in printed) for place in expected)

    def _set_aside(self, start: str, *, is_last: bool) -> None:
        """An echo of which only the start is known may have printed any line that starts so."""
        if start and start in self._text:
            self._ambiguous.update(place for place, text in enumerate(self._lines) if text.startswith(start))
        elif is_last and not start:
            self._ambiguous.add(len(self._lines) - 1)

    def _is_a_summary(self, line: str) -> bool:
        """A check may have printed it, as Ruff does "All checks passed!" and unittest "OK"."""
        return "\nRan " in self._text if line == "OK" else bool(built_in_tables().marker_of(line))

    def _find(self, line: str, start: int) -> set[int]:
        head, code, tail = line.partition(NONZERO)
        if head not in self._text:
            return set()
        lines = enumerate(self._lines[start:], start)
        if not code:
            return {place for place, text in lines if text == line}
        pattern = re.compile(_FAILING_CODE.join(map(re.escape, [head, *tail.split(NONZERO)])))
        return {place for place, text in lines if pattern.fullmatch(text)}


def printed_by(words: Sequence[str]) -> str | None:
    """Return the line that an `echo` or a `printf` prints, or None if it is empty or long."""
    program, *arguments = words
    if program == "printf" and arguments:
        text, *values = arguments
        for value in values:
            text = re.sub("%[sd]", value.replace("\\", "\\\\"), text, count=1)
    else:
        text = " ".join(arguments[1:] if arguments[:1] == ["-e"] else arguments)
    text = text.removeprefix("\\n").removesuffix("\\n").strip()
    return text if text and len(text) < _MAX_LINE_CHARS and text.count(NONZERO) < 4 else None
