"""Sends transcripts to a server, and keeps count."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue

from todoboard.client.connection import Connection
from todoboard.client.delivery import Delivery, Receipt
from todoboard.client.importing.follower import Follower
from todoboard.client.privacy import Privacy
from todoboard.sources.files.problems import OnProblem, Problem, UnreadableFileError
from todoboard.sources.files.transcript import Chunk

# One file is read while the server stores another.
_LANES = 2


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


class Importer:
    """Sends one file at a time. Raises `DeliveryError`, after which the same call goes on where it stopped."""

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

    def send(self, path: Path, on_chunk: Callable[[Chunk], object] | None = None) -> Tally:
        tally = Tally()
        try:
            for chunk in self.follower.read(path):
                self._deliver(chunk, tally)
                self.follower.commit(chunk)
                if on_chunk:
                    on_chunk(chunk)
                if self._stop.is_set():
                    break
        except UnreadableFileError as error:
            tally.unreadable.append(error)
        tally.unchanged = not (tally.formats or tally.unreadable or tally.kept_private)
        return tally

    def _deliver(self, chunk: Chunk, tally: Tally) -> None:
        sessions = {str(event["session"]) for event in chunk.events}
        allowed = {session for session in sessions if self._privacy.allows(chunk.folders.get(session))}
        events = [event for event in chunk.events if str(event["session"]) in allowed]
        receipt = self.delivery.send(self._privacy.filter(events))
        self._report_rejections(chunk.path, receipt)
        if allowed:
            tally.formats[chunk.position.format] = 1
        tally.sessions |= allowed
        tally.kept_private |= sessions - allowed
        tally.stored += receipt.accepted
        tally.duplicates += receipt.duplicates
        tally.rejected += len(receipt.rejected)

    def _report_rejections(self, path: Path, receipt: Receipt) -> None:
        for error, times in Counter(rejection.error for rejection in receipt.rejected).items():
            self._on_problem(
                Problem(path, None, f"{'an event was' if times == 1 else f'{times} events were'} refused: {error}")
            )


def import_files(
    connection: Connection,
    files: Iterable[Path],
    on_problem: OnProblem,
    on_progress: Callable[[Path, float], object],
    *,
    again: bool = False,
) -> Tally:
    """Send the files, and return once all is stored. `on_progress` gets a file and the share that is done."""
    waiting: SimpleQueue[Path] = SimpleQueue()
    for file in files:
        waiting.put(file)
    stop = threading.Event()

    def report(chunk: Chunk) -> None:
        if chunk.position.container == "lines":
            on_progress(chunk.path, min(chunk.position.offset / max(chunk.position.stamp.size, 1), 1))

    def lane() -> Tally:
        importer, tally = Importer(connection, on_problem, stop, again=again), Tally()
        try:
            importer.delivery.check()
            while not stop.is_set():
                path = waiting.get_nowait()
                tally += importer.send(path, report)
                on_progress(path, 1)
        except Empty:
            pass
        finally:
            importer.close()
        return tally

    total = Tally()
    with ThreadPoolExecutor(_LANES) as pool:
        try:
            for finished in as_completed([pool.submit(lane) for _ in range(_LANES)]):
                total += finished.result()
        finally:
            stop.set()
    return total
