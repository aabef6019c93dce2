"""What `todoboard doctor` says of a spool."""

import os
import time
from collections.abc import Iterator

from todoboard.audit.findings import counted
from todoboard.client.connection import Connection, own_command
from todoboard.client.findings import Finding, ago
from todoboard.client.sender.status import Status
from todoboard.client.spool import Spool
from todoboard.client.waking import wake_sender

_DRAIN_SECONDS = 7


def diagnose_spool(spool: Spool, working: Connection | None) -> Iterator[Finding]:
    """`working` is this machine's server and key, if that server takes the key."""
    destination = spool.connection()
    if spool.records():
        wake_sender(spool)
        deadline = time.monotonic() + (_DRAIN_SECONDS if destination == working else 0)
        while spool.records() and time.monotonic() < deadline:
            time.sleep(0.1)
    status = Status.load(spool)
    if waiting := len(spool.records()):
        backlog = f"{counted(waiting, 'record')} not yet at {destination.url}."
        why = status.error or f"See {spool.log_path}."
        yield Finding("problem", "Spool", f"{backlog} {why} {_ways_out(spool, working)}")
    elif destination == working and status.delivered_at:
        yield Finding("ok", "Spool", f"Empty. The last delivery was {ago(status.delivered_at)}.")
    yield from (Finding("note", "Spool", loss) for loss in _losses(status, destination))


def _ways_out(spool: Spool, working: Connection | None) -> str:
    give_up = f"To give them up, delete {spool.folder}."
    if working is None:
        return f"They are kept, and `doctor` offers to send them once a server and key work here. {give_up}"
    if working == spool.connection():
        return f"They are kept. {give_up}"
    where = "with the current key" if working.url == spool.connection().url else f"to {working.url} instead"
    return f"To send them {where}, run `{own_command()} doctor --resend {os.path.basename(spool.folder)}`. {give_up}"


def _losses(status: Status, destination: Connection) -> Iterator[str]:
    cure = f"`{own_command()} import` fills the gap from transcripts."
    if status.rejected:
        yield f"{destination.url} has rejected {counted(status.rejected, 'event')}. The latest: {status.last_rejection}"
    if status.dropped:
        yield f"It was full once, and dropped its {status.dropped} oldest records. {cure}"
    if status.damaged:
        yield f"It has dropped {counted(status.damaged, 'damaged record')}, as a power failure leaves them. {cure}"
