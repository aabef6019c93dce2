"""Renders what an agent asks permission for. Unlike a call's rendering, it shortens nothing and leaves out no field."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import orjson
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from sessions.rendering.invisibles import has_redaction, spelled_out
from todoboard.audit.calls.edits import NEW_TEXT_FIELDS, OLD_TEXT_FIELDS, compare_lines

_ROW_LINES = 12
_ROW_CHARS = 700
_COMMAND_FIELDS = ("command", "cmd")
_PATCH_FIELDS = ("diff", "patch", "patchText")
_SIGNS = {"added": "+", "removed": "-", "same": " "}
_TAGS = {"+": "ins", "-": "del"}


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    """Empty for a command or a diff, which speak for themselves."""
    text: str
    is_diff: bool = False

    @property
    def label(self) -> SafeString:
        return spelled_out(self.name)

    @property
    def html(self) -> SafeString:
        if not self.is_diff:
            return spelled_out(self.text)
        lines = ((_TAGS.get(line[:1], "span"), spelled_out(line)) for line in self.text.split("\n"))
        return format_html_join("", "<{0}>{1}\n</{0}>", lines)

    @property
    def is_block(self) -> bool:
        return not self.name or "\n" in self.text


@dataclass(frozen=True, slots=True)
class Request:
    fields: list[Field]
    is_command: bool

    @property
    def fits_a_row(self) -> bool:
        lines = sum(field.text.count("\n") + 1 for field in self.fields)
        return lines <= _ROW_LINES and sum(len(field.name) + len(field.text) for field in self.fields) <= _ROW_CHARS

    @property
    def is_redacted(self) -> bool:
        return any(has_redaction(field.name + field.text) for field in self.fields)


def request_of(arguments: Any) -> Request:
    if not isinstance(arguments, dict):
        return Request([_field("", arguments)], is_command=False)
    rest = dict(arguments)
    name = next((name for name in _COMMAND_FIELDS if _command(rest.get(name))), None)
    command = [_field("", _command(rest.pop(name)))] if name else []
    diff = list(_replacement(rest))
    others = (_field(name, value) for name, value in rest.items())
    return Request([*command, *sorted(others, key=lambda field: field.is_block), *diff], is_command=bool(command))


def _command(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return shlex.join(value)
    return value if isinstance(value, str) else ""


def _replacement(fields: dict[str, Any]) -> Iterator[Field]:
    """Take an edit's old and new text out of its fields, as a diff that has every line of both."""
    if (old := _text_field(fields, OLD_TEXT_FIELDS)) and (new := _text_field(fields, NEW_TEXT_FIELDS)):
        before, after = (text.split("\n") if text else [] for text in (fields.pop(old), fields.pop(new)))
        yield Field("", "\n".join(_SIGNS[kind] + text for kind, text in compare_lines(before, after)), is_diff=True)


def _text_field(fields: dict[str, Any], names: Iterable[str]) -> str | None:
    return next((name for name in names if isinstance(fields.get(name), str)), None)


def _field(name: str, value: Any) -> Field:
    if not isinstance(value, str):
        return Field(name, orjson.dumps(value, option=orjson.OPT_INDENT_2).decode())
    return Field(name, value, is_diff=name in _PATCH_FIELDS or value.startswith("*** Begin Patch"))
