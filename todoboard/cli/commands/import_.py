"""`todoboard import`: sends transcripts to a server."""

import gc
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from todoboard.client.connection import Connection, find_connection
from todoboard.client.errors import ClientError
from todoboard.client.importing.importer import Tally, import_files
from todoboard.client.importing.watching import watch
from todoboard.sources.files.discovery import agent_folders, find_files, unread_history
from todoboard.sources.files.problems import Problem, UnknownFormatError
from todoboard.sources.registry import KNOWN_FORMATS, READERS

_PROBLEMS_SHOWN = 50
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--watch", "keep_watching", is_flag=True, help="Go on following the files as they change.")
@click.option("--again", is_flag=True, help="Read everything from the start. The server keeps one copy.")
@click.option("--url", help="The server's address, for this run only. Not needed for a server on this machine.")
@click.option("--key", help="A write key. TODOBOARD_KEY keeps it out of your shell's history.")
def command(paths: tuple[Path, ...], keep_watching: bool, again: bool, url: str | None, key: str | None) -> None:
    """Send transcripts to the server: files or folders, or with no PATHS this user's agent folders.

    Each file's format is detected. A second run sends only what is new.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)  # Events have no cycles, and would be searched again and again.
    try:
        connection = find_connection(url, key)
        succeeded = _import(connection, paths, again)
    except ClientError as error:
        raise click.ClickException(str(error)) from None
    except KeyboardInterrupt:
        click.echo("Stopped. The next run goes on from here.", err=True)
        raise SystemExit(130) from None
    if keep_watching:
        click.echo("Watching for changes. Ctrl+C stops.")
        with suppress(KeyboardInterrupt):
            watch(connection, paths, threading.Event(), lambda warning: click.echo(_printable(warning), err=True))
    elif not succeeded:
        raise SystemExit(1)


def _import(connection: Connection, paths: tuple[Path, ...], again: bool) -> bool:
    files = find_files(paths)
    if not paths and (unread := unread_history()):
        note = (
            f"Left out {_count(len(unread), 'file')} in the agents' folders that may be history, such as {unread[0]}."
        )
        click.echo(_printable(f"{note} Name a file to try it."))
    if not files:
        places = ", ".join(map(str, paths or agent_folders()))
        click.echo(_printable(f"Found no transcripts in {places}. todoboard reads: {KNOWN_FORMATS}."), err=True)
        return not paths
    with _Display(files) as display:
        tally = import_files(connection, files, display.show_problem, display.show_progress, again=again)
    # A folder may well hold other JSON, but a file that was named was meant.
    faults = [
        error for error in tally.unreadable if error.problem.path in paths or not isinstance(error, UnknownFormatError)
    ]
    for error in faults:
        click.echo(_printable(str(error)), err=True)
    strangers = [error.problem.path for error in tally.unreadable if error not in faults]
    for line in _summary(tally, connection, display.problems, len(faults), strangers):
        click.echo(_printable(line))
    return not (faults or tally.rejected or len(strangers) == len(files))


def _summary(tally: Tally, connection: Connection, problems: int, faults: int, strangers: list[Path]) -> Iterator[str]:
    if tally.formats:
        kinds = ", ".join(f"{READERS[name].title}: {files:,}" for name, files in tally.formats.most_common())
        yield f"Read {_count(len(tally.sessions), 'session')} from {_count(tally.formats.total(), 'file')} ({kinds})."
        known = f"; it already had {tally.duplicates:,} more" if tally.duplicates else ""
        yield f"{connection.url} stored {_count(tally.stored, 'event')}{known}."
    if tally.unchanged:
        yield f"Nothing new in {_count(tally.unchanged, 'file')}."
    if tally.kept_private:
        yield f"Skipped {_count(len(tally.kept_private), 'session')} outside the folders chosen at `todoboard connect`."
    if problems:
        shown = f"the first {_PROBLEMS_SHOWN} " if problems > _PROBLEMS_SHOWN else ""
        yield f"Skipped parts of files: {_count(problems, 'problem')}, {shown}listed above."
    if faults:
        yield f"Skipped {_count(faults, 'unreadable file')}."
    if strangers:
        yield f"Skipped {_count(len(strangers), 'file')} of no known format, such as {min(strangers)}."
        yield f"todoboard reads: {KNOWN_FORMATS}."


class _Display(Progress):
    """A bar for a terminal, with the problems above it."""

    def __init__(self, files: list[Path]) -> None:
        console = Console(stderr=True)
        columns = ("Importing", BarColumn(), DownloadColumn(), TimeRemainingColumn())
        super().__init__(*columns, console=console, transient=True, disable=not console.is_terminal)
        self.problems = 0
        self._sizes = {file: _size(file) for file in files}
        self._done = dict.fromkeys(files, 0.0)
        self._bar = self.add_task("", total=sum(self._sizes.values()))

    def show_progress(self, file: Path, share: float) -> None:
        if file in self._sizes:
            self.advance(self._bar, (share - self._done[file]) * self._sizes[file])
            self._done[file] = share

    def show_problem(self, problem: Problem) -> None:
        self.problems += 1
        if self.problems <= _PROBLEMS_SHOWN:
            self.console.out(_printable(str(problem)), highlight=False)


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _printable(text: str) -> str:
    """File names can hold terminal escapes."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
