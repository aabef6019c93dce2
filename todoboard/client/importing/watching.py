"""Follows transcripts as they grow, shrink or are replaced."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import watchfiles

from todoboard.client.connection import Connection
from todoboard.client.errors import DeliveryError
from todoboard.client.importing.importer import Importer, groups_of
from todoboard.sources.files.discovery import agent_folders, find_files, is_agent_file, may_be_transcript, newest_first
from todoboard.sources.files.position import Stamp
from todoboard.sources.files.problems import UnknownFormatError

logger = logging.getLogger(__name__)

_TICK_MILLISECONDS = 500
_SWEEP_SECONDS = 60
_RETRY_SECONDS = 2
_SECONDS_UNNOTICED = 1


def watch(
    connection: Connection,
    paths: Iterable[str | Path],
    stop: threading.Event,
    warn: Callable[[str], object] = lambda warning: logger.warning("%s", warning),
) -> None:
    """Send what the files hold, and then what is added, until `stop` is set. With no paths, this user's agents'."""
    logging.getLogger("watchfiles").setLevel(logging.WARNING)
    with closing(Importer(connection, lambda problem: warn(str(problem)), stop)) as importer:
        _Watcher([Path(path).absolute() for path in paths], importer, stop, warn).run()


class _Watcher:
    """Notifications make it prompt. A slow sweep catches what they miss, and ends the sessions that went quiet."""

    def __init__(
        self, paths: list[Path], importer: Importer, stop: threading.Event, warn: Callable[[str], object]
    ) -> None:
        self.paths = paths
        self.importer = importer
        self.stop = stop
        self.warn = warn
        self.due: dict[Path, None] = {}
        self.left_alone: dict[Path, Stamp | None] = {}
        """Until they change: unreadable files, and sessions seen waiting, since a wait for a person never expires."""
        self.outage = ""

    def run(self) -> None:
        polling = None
        while not self.stop.is_set():
            try:
                self._follow(self._folders(), polling)
            except (OSError, RuntimeError) as error:  # Out of notifications, or a folder has just gone.
                if not polling:
                    self.warn(f"Cannot be notified of changes ({error}); checking the files regularly instead.")
                polling = True
                self.stop.wait(_RETRY_SECONDS)

    def _folders(self) -> list[Path]:
        return [path for path in self.paths or agent_folders() if path.is_dir()]

    def _follow(self, folders: list[Path], polling: bool | None) -> None:
        """Returns when a folder appears or goes."""
        next_sweep = 0.0
        for changed in self._changes(folders, polling):
            if time.monotonic() >= next_sweep:
                next_sweep = time.monotonic() + _SWEEP_SECONDS
                self.due |= dict.fromkeys(newest_first(find_files(self.paths)))
            # A file that was named is polled, because watching its whole folder could cost far more.
            self.due |= dict.fromkeys([*changed, *(path for path in self.paths if path.is_file())])
            self._send_due()
            if self._folders() != folders:
                return

    def _changes(self, folders: list[Path], polling: bool | None) -> Iterator[list[Path]]:
        """Files that changed, and at least once a tick an empty list."""
        while not folders and not self.stop.wait(_TICK_MILLISECONDS / 1000):
            yield []
        if not folders:
            return
        for changes in watchfiles.watch(
            *folders,
            watch_filter=None,
            debounce=_TICK_MILLISECONDS,
            rust_timeout=_TICK_MILLISECONDS,
            yield_on_timeout=True,
            stop_event=self.stop,
            force_polling=polling,
            ignore_permission_denied=True,
        ):
            # Files may land in a new folder before it is watched.
            touched = {
                Path(name) for change, name in changes if change == watchfiles.Change.added or Path(name).is_file()
            }
            found = find_files(touched) if touched else []
            yield [path for path in found if may_be_transcript(path) and (self.paths or is_agent_file(path))]

    def _send_due(self) -> None:
        files, importing, is_on_board = len(self.due), 0.0, False
        try:
            for paths in groups_of(list(self.due)):
                if self.stop.is_set():
                    return
                started = time.monotonic()
                if self._send(paths):
                    importing += time.monotonic() - started
                for path in paths:
                    del self.due[path]
                # What a running agent has added is sent in a moment, and needs no notice.
                if is_on_board := is_on_board or bool(self.due and importing >= _SECONDS_UNNOTICED):
                    self.importer.delivery.report_import(files - len(self.due), files)
            self.outage = ""
        except DeliveryError as error:
            if str(error) != self.outage:
                self.warn(f"{error} Still trying.")
            self.outage = str(error)
            self.stop.wait(_RETRY_SECONDS)

    def _send(self, paths: list[Path]) -> bool:
        """Returns whether the files held anything new."""
        stamps = {path: stamp for path in paths if (stamp := _stamp(path)) and self.left_alone.get(path) != stamp}
        tally = self.importer.send(list(stamps))
        errors = {error.problem.path: error for error in tally.unreadable}
        for path, stamp in stamps.items():
            error = errors.get(path)
            is_a_fault = error and (path in self.paths or not isinstance(error, UnknownFormatError))
            if is_a_fault and path not in self.left_alone:
                self.warn(str(error))
            if error or self.importer.follower.is_waiting(path):
                self.left_alone[path] = stamp
            else:
                self.left_alone.pop(path, None)
        return bool(tally.formats)


def _stamp(path: Path) -> Stamp | None:
    try:
        return Stamp.of(path, "database")
    except OSError:
        return None
