"""Reads one file into events, from the start or from a saved position."""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from todoboard.events.limits import MAX_LINE_BYTES, MIB
from todoboard.events.types import RawEvent
from todoboard.sources.base.values import Record, mappings
from todoboard.sources.files.containers import container_of, open_transcript, records_in
from todoboard.sources.files.detection import detect
from todoboard.sources.files.lines import Line, parse_line, read_lines
from todoboard.sources.files.position import Position, Stamp, proof_of
from todoboard.sources.files.problems import OnProblem, Problem, UnreadableFileError
from todoboard.sources.reader import Reader
from todoboard.sources.registry import READERS

QUIET_SECONDS = 600
"""A file that has not grown for this long counts as finished."""

_CHUNK_BYTES = 2 * MIB
CHUNK_EVENTS = 1000
_LINES_REMEMBERED = 200_000
_BAD_SHAPE = (AttributeError, LookupError, TypeError, ValueError, RecursionError)


@dataclass(frozen=True, slots=True)
class Chunk:
    """A batch of events, not yet cleaned or redacted, and the position to save once they are delivered."""

    path: Path
    events: list[RawEvent]
    position: Position
    folders: dict[str, str]
    """The working folder of each session that has told its own."""


def read_chunks(path: Path, saved: Position | None, on_problem: OnProblem, end_quiet: bool = True) -> Iterator[Chunk]:
    """Yield the events added since `saved`. With `end_quiet`, end the sessions of a file that stopped growing."""
    try:
        if saved and _nothing_new(path, saved, end_quiet):
            return
        if saved and _only_grew(path, saved) and (reader := _revive(saved)):
            start = saved.model_copy(update={"stamp": Stamp.of(path)})
        else:
            container = container_of(path)
            stamp = Stamp.of(path, container)
            reader = detect(path, container)
            start = Position(format=reader.name, container=container, stamp=stamp)
        reading = _Reading(path, reader, start, on_problem, end_quiet)
        yield from reading.lines() if start.container == "lines" else reading.whole(saved)
    except OSError as error:
        raise UnreadableFileError(path, error.strerror or str(error)) from None


def is_quiet(active_at: float) -> bool:
    """Whether this time is more than `QUIET_SECONDS` ago."""
    return time.time() - active_at > QUIET_SECONDS


def _nothing_new(path: Path, saved: Position, end_quiet: bool) -> bool:
    due_to_end = end_quiet and not saved.ended and is_quiet(saved.active_at)
    if saved.format in READERS and READERS[saved.format].has_notes_from_elsewhere(saved.memory):
        return False
    return saved.caught_up and not due_to_end and saved.stamp == Stamp.of(path, saved.container)


def _revive(saved: Position) -> Reader | None:
    """None if another release saved what this one cannot use. Reading again from the start is always safe."""
    try:
        return READERS[saved.format].model_validate(saved.memory)
    except (KeyError, ValidationError):
        return None


def _only_grew(path: Path, saved: Position) -> bool:
    now = Stamp.of(path)
    if saved.container != "lines" or now.inode != saved.stamp.inode or now.size < saved.offset:
        return False
    if now.size == saved.stamp.size and now.modified != saved.stamp.modified:  # Edited in place.
        return False
    with path.open("rb") as file:
        return proof_of(file, saved.offset) == saved.proof


class _Reading:
    """One pass over a file."""

    def __init__(self, path: Path, reader: Reader, start: Position, on_problem: OnProblem, end_quiet: bool) -> None:
        self.path = path
        self.reader = reader
        self.position = start.model_copy(update={"caught_up": False, "ended": False})
        self.on_problem = on_problem
        self.end_quiet = end_quiet
        self.events: list[RawEvent] = []
        self.seen_lines: set[int] = set()
        self.previous_line = 0

    def lines(self) -> Iterator[Chunk]:
        position, chunk_start = self.position, self.position.offset
        with open_transcript(self.path) as file, self.path.open("rb") as sampled:
            for line in read_lines(file, position.offset):
                if not self._take_line(line):
                    break
                position.offset += line.size
                position.line += line.complete
                if position.offset - chunk_start >= _CHUNK_BYTES or len(self.events) >= CHUNK_EVENTS:
                    chunk_start = position.offset
                    yield self._chunk(proof_of(sampled, position.offset))
            self._settle()
            yield self._chunk(proof_of(sampled, position.offset))

    def whole(self, saved: Position | None) -> Iterator[Chunk]:
        """These files are rewritten rather than appended to, so what is new is told by the events' ids."""
        known = saved.offset if saved and self._begins_with(saved) else 0
        proof = hashlib.sha256()
        for event in self._all_events(self.reader):
            proof.update(_identity(event))
            self.position.offset += 1
            if self.position.offset > known:
                self.events.append(event)
            if len(self.events) >= CHUNK_EVENTS:
                yield self._chunk(proof.hexdigest())
        self._settle()
        yield self._chunk(proof.hexdigest())

    def _begins_with(self, saved: Position) -> bool:
        proof = hashlib.sha256()
        for event in islice(self._all_events(self.reader.model_copy(deep=True), report=False), saved.offset):
            proof.update(_identity(event))
        return proof.hexdigest() == saved.proof

    def _all_events(self, reader: Reader, report: bool = True) -> Iterator[RawEvent]:
        parts = (part for record in records_in(self.path, self.position.container) for part in reader.split(record))
        for number, part in enumerate(parts, 1):
            try:
                yield from reader.read(part)
            except _BAD_SHAPE as error:
                if report:
                    self._report(None, f"record {number} is {_misshapen(reader, error)}")

    def _take_line(self, line: Line) -> bool:
        """False for a last line whose end may yet be written."""
        number = self.position.line
        values, sound = parse_line(line.text) if line.text is not None else ([], False)
        records = mappings(values)
        if not sound and not line.complete:
            if self._is_finished():
                self._report(number, "the last line is only half written")
            return False
        if line.text is None:
            self._report(number, f"the line is longer than {MAX_LINE_BYTES // MIB} MiB")
        elif not sound or len(records) < len(values):
            self._report(number, "broken JSON" if not sound else "not a JSON object")
        if records and line.text and not self._is_repeat(line.text, records[0]):
            for part in (part for record in records for part in self.reader.split(record)):
                try:
                    self.events.extend(self.reader.read(part))
                except _BAD_SHAPE as error:
                    self._report(number, _misshapen(self.reader, error))
        return True

    def _is_repeat(self, text: bytes, record: Record) -> bool:
        """Without a time in them, equal lines that are apart may be two events: a person can say "yes" twice."""
        key = hash(text.strip())
        repeat = key in self.seen_lines if "timestamp" in record else key == self.previous_line
        if len(self.seen_lines) >= _LINES_REMEMBERED:
            self.seen_lines.clear()
        self.seen_lines.add(key)
        self.previous_line = key
        return repeat

    def _active_at(self) -> float:
        """A fresh copy of an old transcript is finished too, so the times inside count as well as the file's."""
        times = [thread.clock.timestamp() for thread in self.reader.threads.values() if thread.clock]
        modified = self.position.stamp.modified
        if not times:
            return modified if self.position.container == "lines" else 0
        return min(modified, max(times))

    def _is_finished(self) -> bool:
        return is_quiet(self._active_at())

    def _settle(self) -> None:
        """Say how each session stands at the end of the file."""
        position, threads = self.position, self.reader.threads.values()
        position.caught_up, position.active_at = True, self._active_at()
        is_finished = self._is_finished()
        self.events.extend(self.reader.notes_from_elsewhere())
        if is_finished and self.end_quiet:
            position.ended = True
            self.events.extend(self.reader.flush())
        # A database that is still in use also holds sessions that are long over.
        live = {thread.session for thread in threads if not (thread.clock and is_quiet(thread.clock.timestamp()))}
        for thread in threads:
            if thread.session in live and not is_finished:
                self.events.extend(thread.announce_waits())
            elif self.end_quiet:
                self.events.extend(thread.end())
        position.waiting = any(thread.waits for thread in threads)

    def _chunk(self, proof: str) -> Chunk:
        memory = (
            self.reader.model_dump(exclude_defaults=True, warnings=False) if self.position.container == "lines" else {}
        )
        events, self.events = self.events, []
        threads = reversed(self.reader.threads.values())
        folders = {thread.session: thread.labels["cwd"] for thread in threads if "cwd" in thread.labels}
        return Chunk(self.path, events, self.position.model_copy(update={"proof": proof, "memory": memory}), folders)

    def _report(self, line: int | None, reason: str) -> None:
        self.on_problem(Problem(self.path, line, reason))


def _identity(event: RawEvent) -> bytes:
    """A call's content is part of it, so that a changed account of the call reaches the server."""
    told = event if "call_id" in event else ""
    return f"{event['session']}\n{event['id']}\n{told}\n".encode(errors="replace")


def _misshapen(reader: Reader, error: Exception) -> str:
    detail = f"it has no {error}" if isinstance(error, KeyError) else "a field has the wrong type"
    return f"not like the records of {reader.title}: {detail}"
