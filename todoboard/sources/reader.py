"""`Reader`, the base class of every transcript format's parser, and helpers for its subclasses."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import ClassVar

from pydantic import BaseModel

from todoboard.events.types import RawEvent
from todoboard.sources.agents import Agent
from todoboard.sources.base.thread import Thread
from todoboard.sources.base.values import Record, digest, mapping, mappings, string


class Reader(BaseModel, ABC):
    """Turns a file's records into events, one record at a time.

    Its fields are all that it remembers. They are saved with the place in the file, so that reading can go on from
    there in another process; keep them small. A record of an unexpected shape may simply raise: it is reported and
    skipped.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    """What people call such files."""
    written_by: ClassVar[Agent | None] = None
    """The live agent whose transcripts these are, if any."""
    precedence: ClassVar[int] = 0
    """Of two readers that recognize a record, the higher wins. Raise it for a format that imitates another."""

    threads: dict[str, Thread] = {}

    @classmethod
    @abstractmethod
    def recognizes(cls, record: Record) -> bool:
        """Whether this record, one of a file's first, can only be of this format."""

    @classmethod
    def advice_on_name(cls, path: Path) -> str | None:
        """What to import instead, if the file's name shows it to be this agent's but no transcript."""
        return None

    @classmethod
    def advice_on_record(cls, record: Record) -> str | None:
        """What to import instead, if the record is from other output of this agent's, such as its JSON stream."""
        return None

    @classmethod
    def folders(cls) -> list[Path]:
        """Where this user's agent writes its transcripts."""
        return cls.written_by.transcript_folders() if cls.written_by else []

    @classmethod
    def writes(cls, path: Path) -> bool:
        """Whether a file's place and name are those of this agent's transcripts."""
        return path.name.endswith((".jsonl", ".jsonl.zst")) and any(
            path.is_relative_to(folder) for folder in cls.folders()
        )

    @classmethod
    def companions(cls, path: Path) -> list[Path]:
        """Other files of the session in `path`, judging by names alone."""
        return []

    def begin(self, path: Path, opening: Sequence[Record]) -> None:
        """Look ahead at a file's first records, before any is read."""

    def split(self, record: Record) -> Iterable[Record]:
        """The parts of a record that holds a whole session, so that a bad part costs only itself."""
        return (record,)

    @abstractmethod
    def read(self, record: Record) -> Iterator[RawEvent]:
        """Yield the events of one record."""

    def notes_from_elsewhere(self) -> Iterator[RawEvent]:
        """Yield what other files now say of this session, such as a new title. Called at the end of the file."""
        yield from ()

    @classmethod
    def has_notes_from_elsewhere(cls, memory: Record) -> bool:
        """Whether an unchanged file should be visited again for them, given the reader's saved fields."""
        return False

    def flush(self) -> Iterator[RawEvent]:
        """Yield the events that were held back for records that will now never come."""
        yield from ()

    def thread(self, session: str, agent: str | None = None) -> Thread:
        """The event builder of a session's main agent, or of one of its subagents."""
        key = f"{session}\n{agent or ''}"
        if key not in self.threads:
            self.threads[key] = Thread(session=session, agent=agent)
        return self.threads[key]


class CallIds(BaseModel):
    """Counts the uses of call ids that may repeat. A result answers the nearest earlier call that is still open."""

    uses: dict[str, int] = {}
    unanswered: dict[str, list[int]] = {}

    def call(self, call_id: str) -> int:
        self.uses[call_id] = self.uses.get(call_id, 0) + 1
        self.unanswered.setdefault(call_id, []).append(self.uses[call_id])
        return self.uses[call_id]

    def result(self, call_id: str) -> int:
        waiting = self.unanswered.pop(call_id, None) or [self.uses.get(call_id, 1)]
        if waiting[1:]:
            self.unanswered[call_id] = waiting[1:]
        return waiting[0]

    def new_reply(self) -> None:
        """Forget the open calls: once the model replies again, earlier calls get no result."""
        self.unanswered.clear()


def numbered(call_id: str, use: int) -> str:
    """The unique id for the nth use of a call id."""
    return call_id if use == 1 else f"{call_id}:{use}"


def questions_in(arguments: object) -> str:
    """The questions in the arguments of a tool call that asks a person something. Agents agree on this shape."""
    return "\n".join(string(item.get("question")) for item in mappings(mapping(arguments).get("questions")))


def conversation_name(path: Path, opening: Sequence[Record], is_reply: Callable[[Record], bool]) -> str:
    """A session name for a file that has none. It holds as the file grows, but not if the file starts anew."""
    length = next((index + 1 for index, record in enumerate(opening) if is_reply(record)), len(opening))
    return f"{path.stem[:100]}-{digest(str(path.resolve()), opening[:length])[:10]}"
