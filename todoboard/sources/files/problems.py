"""The errors and warnings from reading a transcript."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Problem:
    """A part of a file that was skipped. The rest was read."""

    path: Path
    line: int | None
    reason: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.reason}" if self.line else f"{self.path}: {self.reason}"


OnProblem = Callable[[Problem], object]


class UnreadableFileError(Exception):
    """Nothing can be read from this file."""

    def __init__(self, path: Path, reason: str, line: int | None = None) -> None:
        self.problem = Problem(path, line, reason)
        super().__init__(str(self.problem))


class UnknownFormatError(UnreadableFileError):
    """The file may be valid, but it is in no transcript format that we know."""
