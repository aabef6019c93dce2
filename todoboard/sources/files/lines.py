"""Splits a file into lines and parses their JSON, recovering what it can from damaged ones."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import orjson

from todoboard.events.limits import MAX_LINE_BYTES

_DECODER = json.JSONDecoder(strict=False)
# Between records: white space, a BOM from joined files, the NULs that a crash leaves, and old end-of-file marks.
_FILLER = re.compile("[\\s,\ufeff\0\x1a]*")
_MAX_SALVAGE_ATTEMPTS = 50


class Line(NamedTuple):
    text: bytes | None
    """In UTF-8. None for a line past the limit."""
    size: int
    """In the file's own bytes."""
    complete: bool


def read_lines(file: BinaryIO, offset: int) -> Iterator[Line]:
    """The lines of a JSON Lines file from a byte offset on, whichever Unicode encoding it was saved in."""
    file.seek(0)
    head = file.read(4)
    encoding = json.detect_encoding(head if any(head) else b"")  # A crash can zero the start of a file.
    if encoding in ("utf-16", "utf-32"):  # These codecs take the byte order from the BOM, which lies before `offset`.
        encoding += "-le" if head[0] == 0xFF else "-be"
    file.seek(offset)
    pieces = _utf8_pieces(file) if encoding.startswith("utf-8") else _recoded_pieces(file, encoding)
    skipped = 0
    for text, size in pieces:
        complete = text.endswith(b"\n")
        if not complete and len(text) > MAX_LINE_BYTES:
            skipped += size
        else:
            yield Line(None if skipped else text, skipped + size, complete)
            skipped = 0
            if not complete:  # Whatever is appended from now on is the rest of this line.
                return
    if skipped:
        yield Line(None, skipped, complete=False)


def parse_line(line: bytes) -> tuple[list[Any], bool]:
    """The JSON values on a line, and whether they are all of it."""
    try:
        return [orjson.loads(line)], True
    except orjson.JSONDecodeError:
        text = line.decode(errors="replace")
    values, position = _values_from(text, 0)
    if position == len(text):
        return values, True
    return values + _salvage(text, position + 1), False


def parse_document(content: bytes) -> Any:
    """Parse a file that is one JSON document. Raises `json.JSONDecodeError`, which names the line."""
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError:
        text = content.decode(json.detect_encoding(content), errors="replace")
    # A command's notice may stand above what it printed.
    start = re.search("(?m)^[\ufeff \t]*(?=\\{|\\[\\s*[{\\]])", text)
    values, position = _values_from(text, start.end() if start else 0)
    if position < len(text) or not values:
        _DECODER.raw_decode(text, position)
    return values[0] if len(values) == 1 else values


def _utf8_pieces(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    while piece := file.readline(MAX_LINE_BYTES + 1):
        yield piece, len(piece)


def _recoded_pieces(file: BinaryIO, encoding: str) -> Iterator[tuple[bytes, int]]:
    text = io.TextIOWrapper(file, encoding, errors="replace", newline="\n")
    try:
        while piece := text.readline(MAX_LINE_BYTES + 1):
            yield piece.removeprefix("\ufeff").encode(), len(piece.encode(encoding))
    finally:
        if not file.closed:
            text.detach()  # Or it would close the caller's file.


def _values_from(text: str, position: int) -> tuple[list[Any], int]:
    """Consecutive values, and where they stop."""
    values = []
    while (position := _after_filler(text, position)) < len(text):
        try:
            value, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError):
            break
        values.append(value)
    return values, position


def _after_filler(text: str, position: int) -> int:
    filler = _FILLER.match(text, position)
    return filler.end() if filler else position


def _salvage(text: str, position: int) -> list[Any]:
    """A writer that died in mid-line leaves its successor's first record on the same line."""
    for _ in range(_MAX_SALVAGE_ATTEMPTS):
        if (start := text.find('{"', position)) < 0:
            break
        values, position = _values_from(text, start)
        if position == len(text):
            return values[-1:]
        position = max(position, start + 1)
    return []
