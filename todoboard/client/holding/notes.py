"""This machine's notes on the sessions that have been refused an edit, and on those that a person has released."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress

from todoboard.client.folders import client_folder, write_private
from todoboard.client.spool import Spool
from todoboard.client.waking import wake_sender
from todoboard.events import feeds
from todoboard.sources.hooks.stamps import digest, iso_time, now

_KEPT_SECONDS = 30 * 24 * 3600
_RELEASED = "The hold on this agent's edits was lifted at its machine."


class Note:
    """One session's note. It exists from a refusal until the agent next gets an approval."""

    def __init__(
        self, session: str, source: str = "", folder: str = "", spool: str = "", released: bool = False, told: str = ""
    ) -> None:
        self.session = session
        self.source = source
        self.folder = folder
        self.spool = spool
        """The folder of the spool that the session reports to, if it has one."""
        self.released = released
        self.told = told
        """How the plan stood when the agent last heard."""

    @classmethod
    def of(cls, session: str) -> Note | None:
        return cls._read(_path(session))

    @classmethod
    def all(cls) -> list[Note]:
        """The latest refusal first."""
        return [note for _, path in sorted(_files(), reverse=True) if (note := cls._read(path))]

    def save(self) -> None:
        write_private(_path(self.session), json.dumps(vars(self)))
        for written_at, path in _files():
            if written_at < time.time() - _KEPT_SECONDS:
                _remove(path)

    def forget(self) -> None:
        _remove(_path(self.session))

    def release(self, *, lasting: bool) -> None:
        """Tell the board that the session is held no longer. If `lasting`, it stays so while the switch is on."""
        was_held, self.released = not self.released, True
        if lasting:
            self.save()
        else:
            self.forget()
        if was_held and self.spool and (spool := Spool(self.spool)).exists():
            moment = now()
            common = {"session": self.session, "feed": feeds.HOLD, "at": iso_time(moment)}
            events: list[dict[str, object]] = [
                {**common, "id": f"{moment}:state", "type": "state", "state": "working", "hold": True},
                {**common, "id": f"{moment}:message", "type": "message", "role": "system", "text": _RELEASED},
            ]
            spool.append(events)
            wake_sender(spool)

    @classmethod
    def _read(cls, path: str) -> Note | None:
        try:
            with open(path, "rb") as file:
                return cls(**json.loads(file.read()))
        except (OSError, ValueError, TypeError):
            return None


def _folder() -> str:
    return os.path.join(client_folder(), "holds")


def _path(session: str) -> str:
    return os.path.join(_folder(), f"{digest(session)}.json")


def _files() -> list[tuple[float, str]]:
    found = []
    for name in os.listdir(_folder()) if os.path.isdir(_folder()) else ():
        with suppress(FileNotFoundError):  # Another session's hook has just removed it.
            if name.endswith(".json"):
                found.append((os.path.getmtime(path := os.path.join(_folder(), name)), path))
    return found


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
