"""Reads todoboard's own exports. Only agents' events are taken: `todoboard restore` loads the rest."""

from collections.abc import Iterator

from todoboard.events import export, feeds
from todoboard.events.types import RawEvent
from todoboard.sources.base.values import Record, decoded, mapping
from todoboard.sources.reader import Reader


class ExportReader(Reader):
    name = "export"
    title = "todoboard exports"

    session: str = ""

    @classmethod
    def recognizes(cls, record: Record) -> bool:
        return export.is_header(record) and record.get("version") == export.VERSION

    def read(self, record: Record) -> Iterator[RawEvent]:
        if record.get("kind") == "session":
            self.session = record["session"]
        elif record.get("kind") == "event" and record["feed"] != feeds.LOG_ENTRY:
            envelope = {name: record[name] for name in ("type", "agent", "feed", "call_id", "at") if record[name]}
            yield {
                **mapping(decoded(record["payload"])),
                **envelope,
                "session": self.session,
                "id": record["source_id"],
            }
