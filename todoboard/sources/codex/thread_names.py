"""Reads `session_index.jsonl`, where Codex keeps the names that people give their threads."""

from functools import lru_cache
from pathlib import Path

from todoboard.sources.base.values import mappings, string
from todoboard.sources.codex import AGENT
from todoboard.sources.files.lines import parse_line, read_lines


def index_beside(rollout: Path) -> str:
    """Where the index is for a rollout that lies in Codex's folders, or else an empty string."""
    folder = next((folder for folder in rollout.absolute().parents if folder.name in AGENT.transcripts), None)
    return str(folder.with_name("session_index.jsonl")) if folder else ""


def name_of(thread_id: str, index: str) -> str:
    try:
        return _names(index, Path(index).stat().st_mtime_ns).get(thread_id, "") if index else ""
    except OSError:
        return ""


@lru_cache(maxsize=1)
def _names(index: str, version: int) -> dict[str, str]:
    """The last line for an id wins."""
    with Path(index).open("rb") as file:
        records = (record for line in read_lines(file, 0) for record in mappings(parse_line(line.text or b"")[0]))
        return {string(record.get("id")): string(record.get("thread_name")) for record in records}
