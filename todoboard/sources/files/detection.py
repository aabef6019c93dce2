"""Detects a transcript's format from its first records."""

from itertools import islice
from pathlib import Path

from todoboard.sources.base.values import Record
from todoboard.sources.files.containers import Container, open_transcript, records_in
from todoboard.sources.files.lines import read_lines
from todoboard.sources.files.problems import UnknownFormatError
from todoboard.sources.reader import Reader
from todoboard.sources.registry import KNOWN_FORMATS, READERS

_RECORDS_TO_SEARCH = 2000
_LOOKAHEAD = 20
_COMPRESSED = (".gz", ".tgz", ".zip", ".bz2", ".xz", ".7z")


def detect(path: Path, container: Container) -> Reader:
    """A reader for the file's format, ready for its first record. Raises `UnknownFormatError`."""
    records = records_in(path, container)
    opening: list[Record] = []
    kinds = sorted(READERS.values(), key=lambda kind: -kind.precedence)
    advice = _advice_on_name(path)
    for record in islice(records, _RECORDS_TO_SEARCH):
        advice = advice or next(filter(None, (kind.advice_on_record(record) for kind in kinds)), None)
        opening = [*opening[-_LOOKAHEAD:], record]
        for kind in kinds:
            if kind.recognizes(record):
                reader = kind()
                reader.begin(path, [*opening, *islice(records, _LOOKAHEAD)])
                return reader
    if container == "lines" and _is_empty(path):
        raise UnknownFormatError(path, "the file is empty")
    raise UnknownFormatError(path, f"{advice or 'not a known format.'} todoboard reads: {KNOWN_FORMATS}")


def _advice_on_name(path: Path) -> str | None:
    if path.suffix.lower() in _COMPRESSED:
        return "this file is compressed. Unpack it first."
    return next(filter(None, (kind.advice_on_name(path) for kind in READERS.values())), None)


def _is_empty(path: Path) -> bool:
    with open_transcript(path) as file:
        return all(line.text is not None and not line.text.strip() for line in read_lines(file, 0))
