"""Recognises the lines that a subagent's file repeats from its parent's.

A side question, a compaction or a forked subagent starts from the parent's conversation, and its file holds that
conversation again. Those replies were paid for once, and those calls were made once.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from todoboard.sources.base.values import Record, mapping, mappings, string
from todoboard.sources.files.lines import parse_line, read_lines

_OPENING_RECORDS = 100


def copied_parent(path: Path, opening: Sequence[Record]) -> str:
    """The parent's file, if the subagent's file at `path` starts with a copy of it. Otherwise an empty string."""
    folder = next((folder for folder in path.parents if folder.name == "subagents"), None)
    if folder is None:
        return ""
    parent = folder.parent.with_name(f"{folder.parent.name}.jsonl")
    # A copy starts where the parent's context does: at its first line, or at its last compaction.
    starts_at_compaction = any(
        record.get("subtype") == "compact_boundary" or record.get("isCompactSummary") for record in opening[:2]
    )
    shares_its_start = not _ids_in(islice(_own_records(parent), _OPENING_RECORDS)).isdisjoint(_ids_in(opening))
    return str(parent) if starts_at_compaction or shares_its_start else ""


def is_copy(record: Record, parent: str) -> bool:
    with suppress(OSError):
        return not _all_ids(parent, Path(parent).stat().st_size).isdisjoint(_ids_in([record]))
    return False


@lru_cache(maxsize=1)
def _all_ids(parent: str, size: int) -> set[str]:
    return _ids_in(_own_records(Path(parent)))


def _own_records(path: Path) -> Iterator[Record]:
    with suppress(OSError), path.open("rb") as file:
        for line in read_lines(file, 0):
            yield from (record for record in mappings(parse_line(line.text or b"")[0]) if not record.get("isSidechain"))


def _ids_in(records: Iterable[Record]) -> set[str]:
    ids = ((record.get("uuid"), mapping(record.get("message")).get("id")) for record in records)
    return {string(each) for pair in ids for each in pair} - {""}
