"""`todoboard serve --demo`: scripted agents that report through the real ingest route."""

import logging
import threading
import time
from datetime import UTC, datetime, timedelta

from sessions.actions.demo import reset_demo_project
from sessions.demo.agents import all_scripts
from todoboard.client.connection import Connection
from todoboard.client.delivery import Delivery
from todoboard.client.errors import ClientError

logger = logging.getLogger(__name__)


def start_demo(url: str) -> None:
    connection = Connection(url, reset_demo_project())
    threading.Thread(target=_play, args=[connection], name="demo", daemon=True).start()


def _play(connection: Connection) -> None:
    """Send at once what the scripts place in the past, then the rest as its time comes."""
    start = datetime.now(UTC)
    cues = sorted((cue for script in all_scripts() for cue in script.cues), key=lambda cue: cue[0])
    events = [(second, {**event, "at": (start + timedelta(seconds=second)).isoformat()}) for second, event in cues]
    try:
        with Delivery(connection) as delivery:
            delivery.send(event for second, event in events if second <= 0)
            for second, event in events:
                if second > 0:
                    time.sleep(max(second - (datetime.now(UTC) - start).total_seconds(), 0))
                    delivery.send([event])
    except ClientError as error:
        logger.warning("The demo has stopped: %s", error)
