"""Sends the first records while the rest of the sender has yet to load, which takes several times as long as this.

The records stay in the spool. So unless all goes well here, the sender's loop delivers them, and handles any trouble.
"""

from contextlib import suppress

from todoboard.client.errors import ClientError
from todoboard.client.remote.transport import post
from todoboard.client.spool import Spool

_MOST_RECORDS = 10
_MOST_BYTES = 256 * 1024
_PATIENCE_SECONDS = 1


def send_first_records(spool: Spool) -> list[str]:
    """Returns the names of those that the server now has. A backlog is left alone, as nobody waits for its start."""
    records = spool.records()
    if len(records) > _MOST_RECORDS or sum(map(spool.size, records)) > _MOST_BYTES:
        return []
    # The spool has redacted them, and each has an id by which the server would know it a second time.
    if events := [event for record in records for event in spool.events_in(record) or ()]:
        with suppress(ClientError):
            answer = post(spool.connection(), "/api/v1/events", {"events": events}, _PATIENCE_SECONDS, lambda: False)
            if answer == {"accepted": len(events), "duplicates": 0, "rejected": []}:
                return records
    return []
