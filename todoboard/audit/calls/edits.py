"""Turns the arguments of a file-editing call into diffs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from rapidfuzz.distance import Indel

from todoboard.audit.calls import arguments
from todoboard.events.calls import Call

_OLD = ("old_string", "oldString", "old_str", "old_text", "oldText", "old", "search")
_NEW = ("new_string", "newString", "new_str", "new_text", "newText", "new", "replace")
_WHOLE = ("content", "contents", "file_text", "new_source", "insert_text", "text")
_ENVELOPE_FILE = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+)")
_UNIFIED_HEAD = re.compile(r"^--- (?:a/)?+([^\t\n]++).*+\n\+\+\+ (?:b/)?+([^\t\n]++).*+\n(?=@@)", re.MULTILINE)
_MAX_COMPARED_LINES = 5_000


class Line(NamedTuple):
    """One line of a diff."""

    kind: Literal["added", "removed", "same", "gap"]
    text: str


@dataclass
class Edit:
    """The diff of one file."""

    path: str
    lines: list[Line] = field(default_factory=list)
    note: str = ""

    @property
    def added(self) -> int:
        return sum(line.kind == "added" for line in self.lines)

    @property
    def removed(self) -> int:
        return sum(line.kind == "removed" for line in self.lines)


def edits_in(call: Call) -> list[Edit]:
    """Return a call's diffs: none if it is no edit, or if its arguments do not say what it changed."""
    family = arguments.family_of(call)
    if family == "shell":
        values = arguments.fields_of(call).get("command")
        words = values if isinstance(values, list) else [arguments.command_of(call)]
        return [edit for word in words if isinstance(word, str) for edit in _in_envelope(word)]
    if family != "edit":
        return []
    fields = arguments.fields_of(call)
    path = next(iter(arguments.files_of(call)), "")
    several = fields.get("edits")
    hunks = [each for each in several if isinstance(each, dict)] if isinstance(several, list) else [fields]
    lines = [line for hunk in hunks if (changed := _replacement(hunk)) for line in (Line("gap", "⋯"), *changed)]
    if lines:
        return [Edit(path, lines[1:], "every match" if fields.get("replace_all") or fields.get("replaceAll") else "")]
    if path and (whole := _text(fields, _WHOLE)) is not None:
        return [Edit(path, [Line("added", line) for line in _lines(whole)])]
    texts = [value for value in fields.values() or [call.input] if isinstance(value, str)]
    return [edit for text in texts for edit in _in_envelope(text) or _in_unified_diff(text)]


def _replacement(fields: Mapping[str, Any]) -> list[Line]:
    old, new = _text(fields, _OLD), _text(fields, _NEW)
    if old is None and new is None:
        return []
    return list(_compare(_lines(old or ""), _lines(new or "")))


def _compare(old: list[str], new: list[str]) -> Iterator[Line]:
    blocks = list(Indel.opcodes(old, new)) if len(old) + len(new) <= _MAX_COMPARED_LINES else []
    done_old = done_new = 0
    for block in blocks:
        if block.tag == "equal":
            yield from (Line("removed", line) for line in old[done_old : block.src_start])
            yield from (Line("added", line) for line in new[done_new : block.dest_start])
            yield from (Line("same", line) for line in old[block.src_start : block.src_end])
            done_old, done_new = block.src_end, block.dest_end
    yield from (Line("removed", line) for line in old[done_old:])
    yield from (Line("added", line) for line in new[done_new:])


def _in_envelope(text: str) -> list[Edit]:
    """The `apply_patch` format, which may stand inside a shell script."""
    edits: list[Edit] = []
    for line in _lines(text.partition("*** Begin Patch")[2].partition("\n*** End Patch")[0]):
        if head := _ENVELOPE_FILE.match(line):
            edits.append(Edit(head[2].strip(), note={"Add": "new file", "Delete": "deleted"}.get(head[1], "")))
        elif edits and line.startswith("*** Move to: "):
            edits[-1].note = f"moved to {line.partition(': ')[2]}"
        elif edits and not line.startswith("*** ") and (edits[-1].lines or line != "@@"):
            edits[-1].lines.append(_marked(line))
    return edits


def _in_unified_diff(text: str) -> list[Edit]:
    pieces = _UNIFIED_HEAD.split(text)[1:]
    return [
        Edit(old if new == "/dev/null" else new, [_marked(line) for line in _lines(body) if line[:1] in "+- @"])
        for old, new, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
    ]


def _marked(line: str) -> Line:
    if line.startswith("@@"):
        return Line("gap", "⋯" if line == "@@" else line)
    return Line("added" if line[:1] == "+" else "removed" if line[:1] == "-" else "same", line[1:])


def _text(fields: Mapping[str, Any], names: tuple[str, ...]) -> str | None:
    return next((fields[name] for name in names if isinstance(fields.get(name), str)), None)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
