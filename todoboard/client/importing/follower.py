"""Reads transcripts incrementally, from their saved positions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

from todoboard.client.connection import Connection
from todoboard.client.importing.progress import Progress
from todoboard.client.privacy import Privacy
from todoboard.sources.files.discovery import companions
from todoboard.sources.files.problems import OnProblem, UnreadableFileError
from todoboard.sources.files.transcript import Chunk, read_chunks


class Follower:
    """Reads what is new in transcripts, in chunks.

    Deliver each chunk, then `commit` it. What was not committed comes again from the next `read`.

    With `end_quiet`, a session whose file has stopped growing is ended. With `again`, earlier progress is ignored.
    """

    def __init__(
        self, connection: Connection, on_problem: OnProblem, *, end_quiet: bool = True, again: bool = False
    ) -> None:
        privacy = Privacy.load()  # What was kept back under one choice may be wanted under another.
        self._progress = Progress(repr((connection.url, connection.key, privacy.folders, privacy.content)))
        self._on_problem = on_problem
        self._end_quiet = end_quiet
        self._again = again

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._progress.close()

    def read(self, path: str | Path) -> Iterator[Chunk]:
        """Yield the new chunks of a file and its subagents' files. Raises `UnreadableFileError` for `path` itself."""
        yield from self._chunks(Path(path))
        for companion in companions(Path(path)):
            try:
                yield from self._chunks(companion)
            except UnreadableFileError as error:
                self._on_problem(error.problem)

    def commit(self, chunk: Chunk) -> None:
        self._progress.save(chunk.path, chunk.position)

    def is_waiting(self, path: Path) -> bool:
        """Whether the file's session was waiting for a person when it was last read."""
        saved = self._progress.load(path)
        return saved is not None and saved.waiting

    def _chunks(self, path: Path) -> Iterator[Chunk]:
        saved = None if self._again else self._progress.load(path)
        return read_chunks(path, saved, self._on_problem, self._end_quiet)
