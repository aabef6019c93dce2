"""Relaying change notifications between server processes, over Redis.

Only ids travel, and nothing waits for Redis: while it is down, every page is told to read the database again.
"""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from typing import Any

import orjson
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from sessions.signals import Changes, committed

logger = logging.getLogger(__name__)

_CHANNEL = "todoboard:changes:1"
_PATIENCE_SECONDS = 2


class Relay:
    """Publishes this process's changes, and passes other processes' changes to `on_changes`."""

    def __init__(self, url: str, on_changes: Callable[[Changes], None]) -> None:
        self._redis = redis.Redis.from_url(
            url, socket_timeout=_PATIENCE_SECONDS, socket_connect_timeout=_PATIENCE_SECONDS, retry=Retry(NoBackoff(), 0)
        )
        self._on_changes = on_changes
        self._name = uuid.uuid4().hex
        self._unsent = Changes()
        self._has_unsent = threading.Condition()
        self._was_away = False

    def start(self) -> None:
        committed.connect(self._queue, weak=False)
        threading.Thread(target=self._publish_forever, name="relay-out", daemon=True).start()
        threading.Thread(target=self._listen_forever, name="relay-in", daemon=True).start()

    def _queue(self, changes: Changes, **signal: Any) -> None:
        with self._has_unsent:
            self._unsent |= changes
            self._has_unsent.notify()

    def _publish_forever(self) -> None:
        while True:
            with self._has_unsent:
                self._has_unsent.wait_for(lambda: self._unsent)
                changes, self._unsent = self._unsent, Changes()
            try:
                message = [self._name, sorted(changes.session_ids), changes.access, changes.unknown]
                self._redis.publish(_CHANNEL, orjson.dumps(message))
            except redis.RedisError:
                self._queue(Changes(unknown=True))  # Stands for all of them, however long the outage.
                time.sleep(_PATIENCE_SECONDS)

    def _listen_forever(self) -> None:
        while True:
            try:
                self._listen()
            except redis.RedisError as error:
                if not self._was_away:
                    logger.warning("Redis is away (%s). Pages catch up every few seconds.", type(error).__name__)
                self._was_away = True
            self._on_changes(Changes(unknown=True))
            time.sleep(_PATIENCE_SECONDS)

    def _listen(self) -> None:
        with self._redis.pubsub() as subscription:
            subscription.subscribe(_CHANNEL)
            answered = True
            while (message := subscription.get_message(timeout=_PATIENCE_SECONDS)) or answered:
                answered = message is not None
                if message is None:
                    subscription.ping()  # A hung server and a quiet one look alike until asked.
                elif message["type"] == "subscribe":
                    self._was_away = False
                    self._on_changes(Changes(unknown=True))
                elif message["type"] == "message":
                    self._take(message["data"])
        raise redis.TimeoutError

    def _take(self, message: bytes) -> None:
        try:
            sender, session_ids, access, unknown = orjson.loads(message)
            changes = Changes(frozenset(map(int, session_ids)), bool(access), bool(unknown))
        except (ValueError, TypeError):
            return
        if sender != self._name:
            self._on_changes(changes)
