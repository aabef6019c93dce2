"""Renders a call's input and result as HTML: commands, terminal output, diffs, prose or JSON."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson
from django.utils.html import escape, format_html_join
from django.utils.safestring import SafeString

from sessions.rendering.code import highlighted
from sessions.rendering.markdown import markdown
from sessions.rendering.terminal import terminal
from todoboard.audit.calls import arguments
from todoboard.audit.calls.edits import Edit, edits_in
from todoboard.events.calls import Call
from todoboard.events.cleaning import is_cut

PREVIEW_CHARS = 12_000

_PREVIEW_LINES = 300
_PROSE_FIELDS = ("prompt", "plan", "message")
_DIFF_TAGS = {"added": "ins", "removed": "del"}


@dataclass(frozen=True, slots=True)
class Block:
    """One labelled, rendered part of a call."""

    label: str
    kind: str
    """`shell`, `terminal`, `diff`, `prose` or `data`."""
    html: SafeString
    note: str = ""
    is_cut: bool = False
    """Part of it was never stored."""
    is_shortened: bool = False
    """Part of it is left for the reader to ask for."""


def blocks_of(call: Call, *, whole: bool = False) -> list[Block]:
    """Render a call's input and result. Long parts are shortened unless `whole` is set."""
    limit = None if whole else PREVIEW_CHARS
    return [*_input(call, limit), *_result(call, limit)]


def raw_blocks_of(call: Call) -> list[Block]:
    """Render a call exactly as it was reported, since the other forms leave out arguments."""
    parts = {"Input": call.input, "Result": call.output or None, "Structured result": call.data}
    return [_data(label, value, None) for label, value in parts.items() if value is not None]


def blocks_of_edit(call: Call, edits: Sequence[Edit]) -> list[Block]:
    """Some of a call's diffs. A shell command that has none stands for itself."""
    if not edits and (command := arguments.command_of(call)):
        return [_block("Command", "shell", command, partial(highlighted, language="bash"), PREVIEW_CHARS)]
    return [_diff(edit, _PREVIEW_LINES) for edit in edits]


def _input(call: Call, limit: int | None) -> Iterator[Block]:
    edits, fields = edits_in(call), arguments.fields_of(call)
    family = arguments.family_of(call)
    if family == "shell" and (command := arguments.command_of(call)):
        yield _block("Command", "shell", command, partial(highlighted, language="bash"), limit)
    elif family in ("delegate", "ask") and (name := next((n for n in _PROSE_FIELDS if _is_text(fields.get(n))), None)):
        yield _block(name.capitalize(), "prose", fields[name], markdown, limit)
    elif not edits and call.input is not None:
        yield _data("Input", call.input, limit)
    lines_left = limit and _PREVIEW_LINES
    for edit in edits:
        yield _diff(edit, lines_left)
        lines_left = lines_left and max(lines_left - len(edit.lines), 0)


def _result(call: Call, limit: int | None) -> Iterator[Block]:
    family = arguments.family_of(call)
    if not call.output:
        if call.data:
            yield _data("Result", call.data, limit)
    elif family in ("shell", "poll", "script"):
        yield _block("Output", "terminal", call.output, terminal, limit)
    elif family == "delegate" and not call.failed and _parsed(call.output) is None:
        yield _block("Result", "prose", call.output, markdown, limit)
    else:
        yield _data("Result", call.output, limit)


def _data(label: str, value: Any, limit: int | None) -> Block:
    if isinstance(value, str) and (structure := _parsed(value)) is not None:
        value = structure
    if isinstance(value, str):
        return _block(label, "data", value, terminal if limit else escape, limit)
    try:
        text = orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()
    except orjson.JSONEncodeError:  # JSON inside a string may be nested deeper than can be written out again.
        text = "(nested too deeply to show)"
    return _block(label, "data", text, partial(highlighted, language="json"), limit)


def _block(label: str, kind: str, text: str, render: Callable[[str], SafeString], limit: int | None) -> Block:
    shown = text
    if limit and len(text) > limit:
        # A command's last lines say how it went.
        shown = f"{text[: limit // 2]}\n\n⋯ {len(text) - limit:,} characters not shown ⋯\n\n{text[-limit // 2 :]}"
    return Block(label, kind, render(shown), is_cut=is_cut(text), is_shortened=shown is not text)


def _diff(edit: Edit, max_lines: int | None) -> Block:
    width = None if max_lines is None else PREVIEW_CHARS // 10
    shown = [line._replace(text=line.text[:width]) for line in edit.lines[:max_lines]]
    html = format_html_join(
        "", '<{0} class="{1}">{2}\n</{0}>', ((_DIFF_TAGS.get(kind, "span"), kind, text) for kind, text in shown)
    )
    cut = is_cut("\n".join(line.text for line in edit.lines))
    return Block(edit.path or "Edit", "diff", html, edit.note, is_cut=cut, is_shortened=shown != edit.lines)


def _parsed(text: str) -> Any:
    try:
        return orjson.loads(text) if text.startswith(("{", "[")) else None
    except orjson.JSONDecodeError:
        return None


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value)
