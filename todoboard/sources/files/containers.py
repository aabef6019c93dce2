"""Reads records from the three kinds of file: JSON Lines, one JSON document, or a SQLite database."""

import json
import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Literal, cast

from todoboard.events.limits import MIB
from todoboard.sources import lovia
from todoboard.sources.base.values import Record, mappings
from todoboard.sources.files.lines import parse_document, parse_line, read_lines
from todoboard.sources.files.problems import UnreadableFileError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Container = Literal["lines", "document", "database"]

_MAX_DOCUMENT_BYTES = 512 * MIB
_LINES_TO_JUDGE_BY = 20
_ARRAY_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[\s*(?:[{\]]|$)")
_RECORD_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{.")


@contextmanager
def open_transcript(path: Path) -> Iterator[BinaryIO]:
    """Open a file for reading. One that ends in `.zst`, as Codex's older rollouts do, is unpacked as it is read."""
    if path.suffix.lower() != ".zst":
        with path.open("rb", buffering=MIB) as file:
            yield file
        return
    try:
        with zstd.open(path) as unpacked:
            yield cast("BinaryIO", unpacked)
    except (zstd.ZstdError, EOFError):
        raise UnreadableFileError(path, "this zstd file is damaged or cut short") from None


def container_of(path: Path) -> Container:
    """Detect which kind of file this is from its first lines."""
    if path.is_fifo() or path.is_char_device():
        raise UnreadableFileError(path, "a pipe or device cannot be read twice. Save it to a file, and name that.")
    with open_transcript(path) as file:
        if file.read(16) == b"SQLite format 3\0":
            return "database"
        filled = (text for line in read_lines(file, 0) if line.text and (text := line.text.strip()))
        spans_lines = False
        for text in islice(filled, _LINES_TO_JUDGE_BY):
            if _ARRAY_START.match(text) or text.removeprefix(b"\xef\xbb\xbf") == b"{":
                return "document"
            if _RECORD_START.match(text) and any(mappings(parse_line(text)[0])):
                return "lines"
            spans_lines = spans_lines or text.endswith((b"[", b"{"))
    return "document" if spans_lines else "lines"


def records_in(path: Path, container: Container) -> Iterator[Record]:
    """Every valid record in the file, from the start."""
    if container == "database":
        yield from _rows(path)
    elif container == "document":
        document = _document(path)
        yield from mappings(document if isinstance(document, list) else [document])
    else:
        with open_transcript(path) as file:
            for line in read_lines(file, 0):
                yield from mappings(parse_line(line.text or b"")[0])


def _document(path: Path) -> Any:
    if path.stat().st_size > _MAX_DOCUMENT_BYTES:
        raise UnreadableFileError(path, f"one JSON document may hold {_MAX_DOCUMENT_BYTES // MIB} MiB; use JSON Lines")
    try:
        return parse_document(path.read_bytes())
    except json.JSONDecodeError as error:
        raise UnreadableFileError(path, f"broken or half-written JSON ({error.msg})", error.lineno) from None
    except (ValueError, RecursionError):
        raise UnreadableFileError(path, "the JSON is nested too deep, or holds an endless number") from None


def _rows(path: Path) -> Iterator[Record]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda text: text.decode(errors="replace")
            yield from lovia.stored_runs(database)
    except sqlite3.Error as error:
        raise UnreadableFileError(path, f"the database cannot be read ({error})") from None
