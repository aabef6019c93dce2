"""Sends transcripts to a server, and keeps count."""

import os
import threading
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from todoboard.client.connection import Connection
from todoboard.client.delivery import BULK, SMALL, Batching, Delivery
from todoboard.client.importing.follower import Follower
from todoboard.client.privacy import Privacy
from todoboard.events.limits import MIB
from todoboard.events.types import RawEvent
from todoboard.sources.files.discovery import newest_first, size_with_companions
from todoboard.sources.files.problems import OnProblem, Problem, UnreadableFileError
from todoboard.sources.files.transcript import CHUNK_EVENTS, Chunk

# A request for each of the server's workers, one for its writer, and one that is being read.
_LANES = min(os.cpu_count() or 1, 6) + 2
_SECONDS_BETWEEN_REPORTS = 1
_SECONDS_PER_REPORT = 5
_GROUP_BYTES = 5 * MIB
_MOST_BYTES_HELD = 16 * MIB

# Threads gain nothing by reading at once. In turn, the newest sessions are on their way sooner.
_reading = threading.Lock()


@dataclass
class Tally:
    formats: Counter[str] = field(default_factory=Counter)
    """How many files of each format had something new."""
    sessions: set[str] = field(default_factory=set)
    unchanged: int = 0
    stored: int = 0
    duplicates: int = 0
    rejected: int = 0
    kept_private: set[str] = field(default_factory=set)
    """Sessions outside the folders chosen at `todoboard connect`."""
    unreadable: list[UnreadableFileError] = field(default_factory=list)

    def __iadd__(self, other: "Tally") -> "Tally":
        self.formats += other.formats
        self.sessions |= other.sessions
        self.unchanged += other.unchanged
        self.stored += other.stored
        self.duplicates += other.duplicates
        self.rejected += other.rejected
        self.kept_private |= other.kept_private
        self.unreadable += other.unreadable
        return self


class _Piece(NamedTuple):
    chunk: Chunk
    events: list[RawEvent]
    """Those that may be sent."""
    tally: Tally
    """Its file's."""


class Importer:
    """Sends files. Raises `DeliveryError`, after which the same call goes on where it stopped."""

    def __init__(
        self, connection: Connection, on_problem: OnProblem, stop: threading.Event, *, again: bool = False
    ) -> None:
        self.delivery = Delivery(connection)
        self.follower = Follower(connection, on_problem, again=again)
        self._privacy = Privacy.load()
        self._on_problem = on_problem
        self._stop = stop

    def close(self) -> None:
        self.follower.close()
        self.delivery.close()

    def send(self, paths: Sequence[Path], on_chunk: Callable[[Chunk], object] = lambda chunk: None) -> Tally:
        """The first request holds all that fits, since the server is quickest with new sessions that arrive whole."""
        tallies = {path: Tally() for path in paths}
        pieces = self._read(tallies)
        with _reading:
            first = list(_first_request(pieces))
        for batching, some in chain([(BULK, first)], ((SMALL, [piece]) for piece in pieces)):
            self._deliver(some, batching)
            for piece in some:
                self.follower.commit(piece.chunk)
                on_chunk(piece.chunk)
        total = Tally()
        for tally in tallies.values():
            tally.unchanged = not (tally.formats or tally.unreadable or tally.kept_private)
            total += tally
        return total

    def _read(self, tallies: Mapping[Path, Tally]) -> Iterator[_Piece]:
        for path, tally in tallies.items():
            try:
                for chunk in self.follower.read(path):
                    yield _Piece(chunk, self._allowed_events(chunk, tally), tally)
                    if self._stop.is_set():
                        return
            except UnreadableFileError as error:
                tally.unreadable.append(error)

    def _allowed_events(self, chunk: Chunk, tally: Tally) -> list[RawEvent]:
        sessions = {str(event["session"]) for event in chunk.events}
        allowed = {session for session in sessions if self._privacy.allows(chunk.folders.get(session))}
        if allowed:
            tally.formats[chunk.position.format] = 1
        tally.sessions |= allowed
        tally.kept_private |= sessions - allowed
        return list(self._privacy.filter(event for event in chunk.events if str(event["session"]) in allowed))

    def _deliver(self, pieces: Sequence[_Piece], batching: Batching) -> None:
        origins = [piece for piece in pieces for _ in piece.events]
        receipt = self.delivery.send((event for piece in pieces for event in piece.events), batching)
        if origins:  # The receipt does not tell the files apart, and only the sum is shown.
            origins[0].tally.stored += receipt.accepted
            origins[0].tally.duplicates += receipt.duplicates
            origins[0].tally.rejected += len(receipt.rejected)
        refusals = Counter((origins[each.index].chunk.path, each.error) for each in receipt.rejected)
        for (path, error), times in refusals.items():
            self._on_problem(
                Problem(path, None, f"{'an event was' if times == 1 else f'{times} events were'} refused: {error}")
            )


def _first_request(pieces: Iterator[_Piece]) -> Iterator[_Piece]:
    """Takes pieces until another might not fit."""
    events, offsets = 0, {}
    for piece in pieces:
        yield piece
        events += len(piece.events)
        offsets[piece.chunk.path] = piece.chunk.position.offset
        if events > BULK.events - CHUNK_EVENTS or sum(offsets.values()) >= _MOST_BYTES_HELD:
            return


def groups_of(files: Iterable[Path]) -> Iterator[list[Path]]:
    """Files that one request is likely to hold. A larger one is alone."""
    group: list[Path] = []
    total = 0
    for file in files:
        size = size_with_companions(file)
        if group and total + size > _GROUP_BYTES:
            yield group
            group, total = [], 0
        group.append(file)
        total += size
    if group:
        yield group


def _next_of(groups: deque[list[Path]]) -> list[Path]:
    try:
        return groups.popleft()
    except IndexError:
        return []


def import_files(
    connection: Connection,
    files: Collection[Path],
    on_problem: OnProblem,
    on_progress: Callable[[Path, float], object],
    *,
    again: bool = False,
) -> Tally:
    """Send the files, newest first, and return once all is stored. `on_progress` gets a file and its share done."""
    waiting = deque(groups_of(newest_first(files)))
    stop, has_news, done = threading.Event(), threading.Event(), list[Path]()

    def report(chunk: Chunk) -> None:
        has_news.set()
        if chunk.position.container == "lines":
            on_progress(chunk.path, min(chunk.position.offset / max(chunk.position.stamp.size, 1), 1))

    def lane() -> Tally:
        importer, tally = Importer(connection, on_problem, stop, again=again), Tally()
        try:
            importer.delivery.check()
            while not stop.is_set() and (paths := _next_of(waiting)):
                tally += importer.send(paths, report)
                done.extend(paths)
                for path in paths:
                    on_progress(path, 1)
        finally:
            importer.close()
        return tally

    total, is_on_board = Tally(), False
    with ThreadPoolExecutor(_LANES) as pool, Delivery(connection, timeout=_SECONDS_PER_REPORT) as board:
        try:
            running = {pool.submit(lane) for _ in range(min(_LANES, len(waiting)))}
            while running:
                finished, running = wait(running, _SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                for each in finished:
                    total += each.result()
                # An import that is over in a moment, or that finds nothing new, needs no notice.
                if is_on_board := is_on_board or bool(running and has_news.is_set()):
                    board.report_import(len(done), len(files))
        finally:
            stop.set()
    return total
