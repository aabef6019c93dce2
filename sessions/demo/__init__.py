"""`todoboard serve --demo`: scripted agents that report through the real ingest route."""

import logging
import threading
from datetime import UTC, datetime
from operator import itemgetter

from sessions.actions.demo import reset_demo_project
from sessions.demo.agents import all_scripts
from sessions.demo.player import Player
from todoboard.client.connection import Connection
from todoboard.client.delivery import Delivery
from todoboard.client.errors import ClientError

logger = logging.getLogger(__name__)


def start_demo(url: str) -> None:
    connection = Connection(url, reset_demo_project())
    threading.Thread(target=_play, args=[connection], name="demo", daemon=True).start()


def _play(connection: Connection) -> None:
    """Send at once what the scripts place in the past. Each agent that is left then plays on by itself."""
    start = datetime.now(UTC)
    players = [Player(script, connection, start) for script in all_scripts()]
    try:
        with Delivery(connection) as delivery:
            delivery.send(sorted((event for player in players for event in player.due()), key=itemgetter("at")))
    except ClientError as error:
        logger.warning("The demo has stopped: %s", error)
        return
    for player in players:
        threading.Thread(target=_play_on, args=[player], name="demo", daemon=True).start()


def _play_on(player: Player) -> None:
    try:
        player.play()
    except ClientError as error:
        logger.info("A demo agent has stopped: %s", error)  # As each does when the server shuts down.
