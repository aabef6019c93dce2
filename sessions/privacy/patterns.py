"""A project's own redaction patterns.

They run in the one writer, so they are RE2's, whose searches take linear time, and they have a time allowance.
"""

import logging
import random
import string
import time
from functools import lru_cache
from typing import Any

import re2
from django.core.exceptions import ValidationError

from todoboard.events.remains import content_of
from todoboard.events.types import Event

logger = logging.getLogger(__name__)

MAX_PATTERNS = 50
MAX_PATTERN_CHARS = 300
MARK = "[redacted by pattern]"
OUT_OF_TIME = "[redacted unread: the project's patterns are too slow]"

# Seconds of the thread's own processor time, so that a busy machine uses none of it up.
_ALLOWANCE = 0.5
_ALLOWANCE_PER_TEXT = 1e-4
_ALLOWANCE_PER_CHAR = 2.5e-7
_MAX_PROGRAM_SIZE = 10_000
_TRIAL_CHARS = 100_000
_ORDINARY_TEXT = "Run the tests, then fix 3 of them. completed in_progress pending content status todos"


class Redactor:
    """Applies the patterns to one request's events. Text that there is no time to search is hidden whole."""

    def __init__(self, patterns: str) -> None:
        self._expression = _compile(patterns)
        self._allowance = _ALLOWANCE

    def event(self, event: Event) -> Event:
        content = content_of(event)
        redacted = {name: self.value(value) for name, value in content.items()}
        return event if redacted == content else event.model_copy(update=redacted)

    def text(self, text: str) -> str:
        self._allowance += _ALLOWANCE_PER_TEXT + _ALLOWANCE_PER_CHAR * len(text)
        if self._allowance <= 0:
            return OUT_OF_TIME
        deadline = time.thread_time() + self._allowance
        encoded, kept, end = text.encode(), [], 0
        for match in self._expression.finditer(encoded):
            if match.end() > match.start():
                kept.append(encoded[end : match.start()].decode(errors="replace") + MARK)
                end = match.end()
            if time.thread_time() > deadline:
                logger.warning("A project's redaction patterns are too slow, so some text was hidden unread.")
                kept.append(OUT_OF_TIME)
                end = len(encoded)
                break
        self._allowance = deadline - time.thread_time()
        return "".join(kept) + encoded[end:].decode(errors="replace") if kept else text

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.text(name): self.value(item) for name, item in value.items()}
        return [self.value(item) for item in value] if isinstance(value, list) else value


def lines_of(patterns: str) -> list[str]:
    """Split a project's setting into its patterns, one to a line."""
    return [pattern for line in patterns.splitlines() if (pattern := line.strip())]


def validate_patterns(patterns: str) -> None:
    """Raise `ValidationError` if the patterns are invalid, too many, too broad or too slow."""
    lines = lines_of(patterns)
    if len(lines) > MAX_PATTERNS:
        raise ValidationError(f"Give at most {MAX_PATTERNS} patterns.")
    if faults := [f"Pattern {number} {fault}." for number, line in enumerate(lines, 1) if (fault := _fault_of(line))]:
        raise ValidationError(faults)
    if len(lines) > 1 and (fault := _fault_of_expression(_joined(patterns))):
        raise ValidationError(f"Taken together, the list {fault}.")


def _fault_of(pattern: str) -> str:
    if len(pattern) > MAX_PATTERN_CHARS:
        return f"is longer than {MAX_PATTERN_CHARS} characters"
    return _fault_of_expression(pattern)


def _fault_of_expression(source: str) -> str:
    try:
        expression = _expression(source)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        return f"is not RE2 syntax, which has no lookaround and no backreferences ({reason})"
    if expression.search(b"") or expression.search(_ORDINARY_TEXT.encode()):
        return "matches ordinary words, and would make plans unreadable"
    if expression.programsize > _MAX_PROGRAM_SIZE or _is_slow(expression):
        return "is too slow; start it with fixed text, or use shorter repeats"
    return ""


def _is_slow(expression: "re2._Regexp[bytes]") -> bool:
    trial = "".join(random.Random(0).choices(string.ascii_letters + string.digits, k=_TRIAL_CHARS)).encode()
    started = time.thread_time()
    expression.search(trial)
    return time.thread_time() - started > _ALLOWANCE_PER_CHAR * _TRIAL_CHARS


@lru_cache(maxsize=64)
def _compile(patterns: str) -> "re2._Regexp[bytes]":
    return _expression(_joined(patterns))


def _joined(patterns: str) -> str:
    return "|".join(f"(?:{line})" for line in lines_of(patterns))


def _expression(source: str) -> "re2._Regexp[bytes]":
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.longest_match = True
    return re2.compile(source.encode(), options)
