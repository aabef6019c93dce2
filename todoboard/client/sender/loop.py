"""Delivers a spool's records in order, and what is new in the transcripts beside them."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from todoboard.client import local_server
from todoboard.client.connection import Connection
from todoboard.client.delivery import Delivery
from todoboard.client.errors import ClientError, DeliveryError, ServerAwayError
from todoboard.client.sender.agents import AgentWatch
from todoboard.client.sender.commits import Commits
from todoboard.client.sender.status import Status
from todoboard.client.sender.transcripts import Transcripts
from todoboard.client.spool import MAX_BYTES, Spool
from todoboard.events.limits import MIB
from todoboard.events.types import RawEvent

logger = logging.getLogger("todoboard")

IDLE_SECONDS = 600
_OUTAGE_SECONDS = 24 * 3600
_POLL_SECONDS = 0.025
_IDLE_POLL_SECONDS = 0.2
_IDLE_TIMES_FOR_A_COMMIT = 48  # Eight hours.
_FIRST_BACKOFF = 0.2
_LONGEST_BACKOFF_AWAY = 5
_LONGEST_BACKOFF_REFUSED = 30
_TRIM_SECONDS = 10
_REQUEST_SECONDS = 30
_BATCH_RECORDS = 200
_BATCH_BYTES = 4 * MIB
_LOG_BYTES = MIB


class Sender:
    def __init__(self, spool: Spool, *, idle_seconds: float = IDLE_SECONDS, max_bytes: int = MAX_BYTES) -> None:
        self._spool = spool
        self._idle_seconds = idle_seconds
        self._max_bytes = max_bytes
        self._connection = spool.connection()
        self._delivery: Delivery | None = None
        self._status = Status.load(spool)
        self._commits = Commits(spool)
        self._transcripts = Transcripts(spool, self._deliver, self._commits.observe, idle_seconds)
        self._agents = AgentWatch(spool)
        self._active_at = time.monotonic()
        self._trimmed_at = float("-inf")
        self._newest_record = ""
        self._backoff = 0.0

    def run(self, already_sent: Sequence[str] = ()) -> bool:
        """Deliver until nothing has happened for long.

        Returns True if idle, False if it gave up on a backlog for now.
        """
        self._status.save(self._spool)
        self._commits.start()
        self._finish(already_sent, self._note_delivery)
        patience = self._idle_seconds
        try:
            while time.monotonic() - self._active_at < patience or self._has_reason_to_stay():
                try:
                    pause, patience = self._step(), self._idle_seconds
                except ClientError as error:
                    pause = self._fail(error)
                    patience = _OUTAGE_SECONDS if isinstance(error, ServerAwayError) else self._idle_seconds
                time.sleep(pause)
        finally:
            self._commits.close()
            self._transcripts.close()
            self._disconnect()
        # An earlier release kept notes in `waits`.
        for name in (*self._spool.names("waits"), *self._spool.names("locks")):
            self._spool.remove(name)
        return not self._backoff

    def _has_reason_to_stay(self) -> bool:
        """A person may take hours to answer an agent, or to commit its edits."""
        edited_lately = (
            time.time() - self._commits.last_uncommitted_edit < self._idle_seconds * _IDLE_TIMES_FOR_A_COMMIT
        )
        return edited_lately or self._agents.has_waiting_agent

    def _step(self) -> float:
        """Records go first and transcripts in pieces, so that catching up never holds back a live step."""
        self._agents.poll()
        sent_records = self._send_records()
        if self._transcripts.poll() or sent_records:
            self._active_at = time.monotonic()
            return 0
        return _POLL_SECONDS if time.monotonic() - self._active_at < self._idle_seconds else _IDLE_POLL_SECONDS

    def _send_records(self) -> bool:
        names, size = [], 0
        for name in self._spool.records()[:_BATCH_RECORDS]:
            names.append(name)
            if (size := size + self._spool.size(name)) >= _BATCH_BYTES:
                break
        self._finish(names, self._deliver)
        return bool(names)

    def _finish(self, names: Sequence[str], deliver: Callable[[Sequence[RawEvent]], None]) -> None:
        if not names:
            return
        records = {name: self._spool.events_in(name) for name in names}
        events = [event for record in records.values() for event in record or ()]
        deliver(events)
        self._commits.observe(events)
        self._note_damage([name for name, record in records.items() if record is None])
        for name in names:  # Only now: a crash before this line sends them again, which changes nothing.
            self._spool.remove(name)

    def _note_damage(self, names: list[str]) -> None:
        for name in names:
            self._log(f"Skipped {name}, which is damaged.")
            self._status.damaged += 1
            self._status.save(self._spool)

    def _deliver(self, events: Sequence[RawEvent]) -> None:
        if not events:
            return
        self._agents.observe(events)
        self._delivery = self._delivery or Delivery(self._connection, patience=0, timeout=_REQUEST_SECONDS)
        receipt = self._delivery.send(events)
        for rejection in receipt.rejected:
            if events[rejection.index].get("type") == "commit" and rejection.error.startswith("type:"):
                self._log("The server is too old to link commits to sessions. Upgrade it.")
                continue
            self._status.rejected += 1
            self._status.last_rejection = rejection.error
            self._log(f"The server rejected event {events[rejection.index].get('id')!r}: {rejection.error!r}")
        self._note_success()

    def _note_delivery(self, events: Sequence[RawEvent]) -> None:
        self._agents.observe(events)
        self._note_success()

    def _note_success(self) -> None:
        self._backoff = 0
        self._status.delivered_at, self._status.error = time.time(), None
        self._status.save(self._spool)

    def _fail(self, error: ClientError) -> float:
        """Note the failure, and return how long to wait before the next try."""
        if str(error) != self._status.error:
            self._log(str(error))
        self._status.error = str(error)
        self._keep_within_cap()
        self._status.save(self._spool)
        if isinstance(error, DeliveryError):
            self._follow_local_server()
        away = error if isinstance(error, ServerAwayError) else None
        longest = _LONGEST_BACKOFF_AWAY if away else _LONGEST_BACKOFF_REFUSED
        self._backoff = min(self._backoff * 2 or _FIRST_BACKOFF, longest)
        return max(self._backoff, (away and away.retry_after) or 0)

    def _keep_within_cap(self) -> None:
        newest = "".join(self._spool.records()[-1:])
        if newest == self._newest_record or time.monotonic() - self._trimmed_at < _TRIM_SECONDS:
            return
        self._newest_record = newest
        self._active_at = self._trimmed_at = time.monotonic()
        if dropped := self._spool.trim(self._max_bytes):
            self._status.dropped += dropped
            self._log(f"The spool is full. Dropped its {dropped} oldest records.")

    def _follow_local_server(self) -> None:
        """This machine's server may have come back on another port. That it made our key shows it is the same one."""
        local = local_server.load()
        if local and local[1] == self._connection.key and (moved := Connection(*local)) != self._connection:
            self._connection = moved
            self._disconnect()

    def _disconnect(self) -> None:
        if self._delivery:
            self._delivery.close()
        self._delivery = None

    def _log(self, line: str) -> None:
        with suppress(OSError):
            if os.path.getsize(self._spool.log_path) > _LOG_BYTES:
                os.truncate(self._spool.log_path, 0)
        logger.warning(line)
