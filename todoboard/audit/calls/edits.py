"""Turns a file-editing call into diffs: the patch that the agent reported, or else what its arguments say."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from todoboard.audit.calls import arguments
from todoboard.events.calls import Call
from todoboard.events.cleaning import is_cut
from todoboard.regex import regex

OLD_TEXT_FIELDS = ("old_string", "oldString", "old_str", "old_text", "oldText", "old", "search")
NEW_TEXT_FIELDS = ("new_string", "newString", "new_str", "new_text", "newText", "new", "replace")
_WHOLE = ("content", "contents", "file_text", "new_source", "insert_text", "text")
_ENVELOPE_FILE = regex(r"\*\*\* (Add|Update|Delete) File: (.+)")
_UNIFIED_HEAD = regex(r"^--- (?:a/)?+([^\t\n]++).*+\n\+\+\+ (?:b/)?+([^\t\n]++).*+\n(?=@@)", re.MULTILINE)
_DIFF_FIELDS = ("diff", "fileDiff", "patch")
_HUNK_HEAD = regex(r"^@@ -\d", re.MULTILINE)
_REPEATS = ("replace_all", "replaceAll", "allow_multiple")
_CREATED = regex(r"(?i)file created successfully|successfully created and wrote to new file|created (?:new )?file")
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
    is_complete: bool = True
    """False if the call changed lines that are not here, so that they must not be counted."""
    moved_to: str = ""

    @property
    def added(self) -> int:
        return sum(line.kind == "added" for line in self.lines)

    @property
    def removed(self) -> int:
        return sum(line.kind == "removed" for line in self.lines)


def edits_in(call: Call) -> list[Edit]:
    """Return a call's diffs: none if it is no edit, or if neither its result nor its arguments say what it changed."""
    edits = _reported(call) or _requested(call)
    for edit in edits:
        text = "\n".join(line.text for line in edit.lines)
        # Redaction turns a key's many lines into one.
        if not (edit.lines or edit.moved_to) or is_cut(text) or "[redacted private key]" in text:
            edit.is_complete = False
    return edits


def _reported(call: Call) -> list[Edit]:
    """The patch that the agent's client worked out, which alone knows what the file held before."""
    if not isinstance(call.data, dict) or call.failed or arguments.family_of(call) != "edit":
        return []
    paths = arguments.files_of(call)
    text = _text(call.data, _DIFF_FIELDS) or _as_unified_diff(call.data.get("structuredPatch"))
    if len(paths) != 1 or not (start := _HUNK_HEAD.search(text)):
        return []
    lines = [_marked(line) for line in _lines(text[start.start() :]) if line[:1] in "+- @"]
    # The line that marks a cut is no line of a diff.
    return [Edit(paths[0], lines, "new file" if _made_a_new_file(call) else "", is_complete=not is_cut(text))]


def _as_unified_diff(hunks: object) -> str:
    """Claude Code's `structuredPatch` as text."""
    lines = []
    for hunk in hunks if isinstance(hunks, list) else ():
        if isinstance(hunk, dict) and isinstance(hunk.get("lines"), list):
            lines += [f"@@ -{hunk.get('oldStart', 0)} +{hunk.get('newStart', 0)} @@", *map(str, hunk["lines"])]
    return "\n".join(lines)


def _requested(call: Call) -> list[Edit]:
    family, fields = arguments.family_of(call), arguments.fields_of(call)
    if family == "shell":
        values = fields.get("command")
        words = values if isinstance(values, list) else [arguments.command_of(call)]
        return [edit for word in words if isinstance(word, str) for edit in _in_envelope(word)]
    if family != "edit":
        return []
    path = next(iter(arguments.files_of(call)), "")
    several = fields.get("edits")
    hunks = [each for each in several if isinstance(each, dict)] if isinstance(several, list) else [fields]
    lines = [line for hunk in hunks if (changed := _replacement(hunk)) for line in (Line("gap", "⋯"), *changed)]
    if lines:
        repeats = any(_replaces_every_match(hunk) for hunk in hunks)
        return [Edit(path, lines[1:], "every match" if repeats else "", is_complete=not repeats)]
    if path and (whole := _text(fields, _WHOLE)) is not None:
        added = [Line("added", line) for line in _lines(whole)]
        if _made_a_new_file(call) or "insert_text" in fields:
            return [Edit(path, added, "" if "insert_text" in fields else "new file")]
        return [Edit(path, added, "as written; the earlier content is not known", is_complete=False)]
    texts = [value for value in fields.values() or [call.input] if isinstance(value, str)]
    return [edit for text in texts for edit in _in_envelope(text) or _in_unified_diff(text)]


def _replaces_every_match(fields: Mapping[str, Any]) -> bool:
    return any(fields.get(name) in (True, "true") for name in _REPEATS) or fields.get("expected_replacements", 1) != 1


def _made_a_new_file(call: Call) -> bool:
    data = call.data if isinstance(call.data, dict) else {}
    is_new = data.get("type") == "create" or data.get("isNewFile") is True or data.get("exists") is False
    return is_new or bool(_CREATED.match(call.output))


def _replacement(fields: Mapping[str, Any]) -> list[Line]:
    old, new = _text(fields, OLD_TEXT_FIELDS), _text(fields, NEW_TEXT_FIELDS)
    if old is None and new is None:
        return []
    return list(compare_lines(_lines(old or ""), _lines(new or "")))


def compare_lines(old: list[str], new: list[str]) -> Iterator[Line]:
    """Yield every line of both texts, as removed, added or the same."""
    from rapidfuzz.distance import Indel  # Slow to load, and a start does not need it.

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
            note = {"Add": "new file", "Delete": "deleted"}.get(head[1], "")
            edits.append(Edit(head[2].strip(), note=note, is_complete=head[1] != "Delete"))
        elif edits and line.startswith("*** Move to: "):
            edits[-1].moved_to = line.partition(": ")[2].strip()
            edits[-1].note = f"moved to {edits[-1].moved_to}"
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
