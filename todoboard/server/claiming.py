"""Claiming the data folder, which makes this the server that the machine's agents and `todoboard stop` find.

Servers that share Redis may share a folder too. The later ones leave the claim to the first, until it ends.
"""

import threading
import time
from typing import TYPE_CHECKING

from todoboard.client import local_server
from todoboard.client.connection import own_command
from todoboard.client.errors import ClientError
from todoboard.client.running_server import RunningServer

if TYPE_CHECKING:
    from todoboard.config import Config

_TAKE_OVER_SECONDS = 1


def claim_folder(config: "Config") -> RunningServer | None:
    """Returns None if another server has it, and may share it. Call this before any migration changes its database."""
    try:
        while not (claim := RunningServer.claim(config.data, config.local_url)) and not config.redis_url:
            require_unclaimed(config)
    except OSError as error:
        raise ClientError(config.describe_unwritable(error)) from None
    return claim


def require_unclaimed(config: "Config") -> None:
    if server := RunningServer.of(config.data):
        raise ClientError(
            f"A server already runs on {server.data}, at {server}. "
            f"Use that one, end it with `{own_command()} stop`, or set TODOBOARD_DATA to another folder."
        )


def take_over_when_free(config: "Config") -> None:
    """Returns at once, and waits in a thread."""
    threading.Thread(target=_take_over, args=[config], name="take-over", daemon=True).start()


def _take_over(config: "Config") -> None:
    while not (claim := RunningServer.claim(config.data, config.local_url)):
        time.sleep(_TAKE_OVER_SECONDS)
    local_server.save(str(config.data), config.local_url)
    claim.announce_ready()
