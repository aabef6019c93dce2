"""Sends a spool's backlog with another key, or to another server, when a person asks for that."""

import os
from dataclasses import dataclass

from todoboard.client.connection import Connection
from todoboard.client.delivery import Delivery
from todoboard.client.errors import ClientError
from todoboard.client.spool import Spool
from todoboard.client.waking import wake_sender


@dataclass
class Resent:
    sent: int = 0
    damaged: int = 0
    kept: int = 0
    """Records with an event that the server rejected. They stay, for another key."""
    last_rejection: str = ""


def resend(name: str, connection: Connection) -> Resent:
    """Deliver the spool whose folder has this name through `connection`, and remove it if nothing is left."""
    spool = next((spool for spool in Spool.all() if os.path.basename(spool.folder) == name), None)
    if spool is None:
        raise ClientError(f"No spool is called {name!r}. `doctor` names those with a backlog.")
    if spool.connection() == connection:
        raise ClientError("That spool has the current server and key, so it sends its records by itself.")
    with Delivery(connection) as delivery:
        delivery.check()
        resent = _send_records(spool, delivery)
    if not resent.kept:
        _hand_over_transcripts(spool, Spool.of(connection))
        spool.discard_if_empty()
    return resent


def _send_records(spool: Spool, delivery: Delivery) -> Resent:
    resent = Resent()
    for record in spool.records():
        if (events := spool.events_in(record)) is None:
            resent.damaged += 1
        elif rejected := delivery.send(events).rejected:
            resent.kept += 1
            resent.last_rejection = rejected[-1].error
            continue
        else:
            resent.sent += 1
        spool.remove(record)
    return resent


def _hand_over_transcripts(old: Spool, new: Spool) -> None:
    """The transcripts hold the replies and tokens that hooks lack."""
    for note in filter(None, map(old.read, old.names("following"))):
        new.follow(note["path"], note["agent"], note["folder"])
    wake_sender(new)
