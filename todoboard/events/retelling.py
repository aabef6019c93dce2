"""Compares a call with a retelling: a later report of the same call from the same feed.

An account that says less is no contradiction: parts of it may be redacted, cut, trimmed or withheld.
"""

import re
from collections.abc import Callable
from typing import Any

from todoboard.events.cleaning import is_cut
from todoboard.events.redaction import redact
from todoboard.events.types import CallEvent, ToolCallEvent

_GAP = "\0"  # Cleaning leaves none in any text.
_LEFT_OUT = re.compile(
    r"\[redacted[^\]\n]{0,80}\]"
    r"|\n\[\.\.\. [\d,]+ chars trimmed from stored history;[^\n]{0,500}\]$"  # lovia
)
_CUT = re.compile(r"\n\[cut by todoboard: [^\]\n]*\]\n")
# Agents replace old results with these, to save room: Gemini CLI; Claude Code and opencode.
_STAND_INS = ("<tool_output_masked>", "[Old tool result content cleared]")


def differences(first: CallEvent, later: CallEvent, also_redact: Callable[[str], str] = str) -> list[str]:
    """Name the parts in which two reports of a call conflict. `also_redact` applies a project's patterns."""
    if first.withheld or later.withheld:
        return []

    def disagree(one: Any, other: Any) -> bool:
        return one is not None and other is not None and not _agree(one, other, also_redact)

    parts: dict[str, bool] = {}
    if isinstance(first, ToolCallEvent) and isinstance(later, ToolCallEvent):
        parts |= {"tool": first.tool != later.tool, "input": disagree(first.input, later.input)}
    if not any(isinstance(event.output, str) and event.output.startswith(_STAND_INS) for event in (first, later)):
        both_tell = first.output is not None and later.output is not None
        parts |= {
            "output": disagree(first.output, later.output),
            "exit code": disagree(first.exit_code, later.exit_code),
            "error flag": both_tell and bool(first.is_error) != bool(later.is_error),
            "structured result": disagree(*_common_fields(first.data, later.data)),
        }
    return [part for part, differs in parts.items() if differs]


def _common_fields(first: Any, later: Any) -> tuple[Any, Any]:
    """Readers leave out a result's bulky fields, and two releases may not leave out the same."""
    if isinstance(first, dict) and isinstance(later, dict):
        names = first.keys() & later.keys()
        return {name: first[name] for name in names}, {name: later[name] for name in names}
    return first, later


def _agree(first: Any, later: Any, also_redact: Callable[[str], str]) -> bool:
    if first == later:
        return True
    if isinstance(first, str) and isinstance(later, str):
        # Today's rules are applied to the first, so that it hides whatever either of them hides.
        return _fits(_with_gaps(later), first) or _fits(_with_gaps(also_redact(redact(_with_gaps(first)))), later)
    if isinstance(first, list) and isinstance(later, list):
        return len(first) == len(later) and all(_agree(a, b, also_redact) for a, b in zip(first, later, strict=True))
    if isinstance(first, dict) and isinstance(later, dict):
        unshared = first.keys() ^ later.keys()
        if unshared and not any(_LEFT_OUT.search(name) for name in unshared):
            return False
        return all(_agree(first[name], later[name], also_redact) for name in first.keys() & later.keys())
    return False


def _with_gaps(text: str) -> str:
    was_cut = is_cut(text)
    text = _LEFT_OUT.sub(_GAP, text)
    if was_cut and len(ends := _CUT.split(text)) > 1:
        # Where the cut falls depends on what was redacted before it.
        return ends[0][: len(ends[0]) // 2] + _GAP + ends[-1][len(ends[-1]) // 2 :]
    return text


def _fits(pattern: str, text: str) -> bool:
    """Whether `text` is `pattern` with its gaps filled."""
    if _GAP not in pattern:
        return pattern == text
    head, *middle, tail = pattern.split(_GAP)
    if not text.startswith(head):
        return False
    place = len(head)
    for part in middle:
        if (found := text.find(part, place)) < 0:
            return False
        place = found + len(part)
    return text.endswith(tail, place)
