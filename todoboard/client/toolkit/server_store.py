"""A toolkit store that keeps the list on the todoboard server."""

import json
import logging
import threading
import time
from typing import Any

import httpx
from pydantic import BaseModel, ValidationError

from todoboard.client.connection import find_connection
from todoboard.client.direct import direct_transport
from todoboard.client.errors import DeliveryError, KeyRefusedError, ServerAwayError
from todoboard.client.toolkit.keepers import ToolResult, ToolUse
from todoboard.events.cleaning import TooDeepError, clean_event
from todoboard.tools.style import Style
from todoboard.tools.todos import Todo, TodoList

logger = logging.getLogger("todoboard")

_PAUSE_SECONDS = 0.25
_TIMEOUT_SECONDS = 10
_AWAY = "Cannot reach the todo list right now. Carry on with the work, and update the list later."


class ServerStore:
    """Keeps the list on the server, so it survives a restart. With a `name`, a later session can continue it.

    `patience` is how many seconds a call goes on trying while the server is away.
    """

    def __init__(
        self, name: str | None = None, *, url: str | None = None, key: str | None = None, patience: float = 5
    ) -> None:
        self.name = name
        self.patience = patience
        self.connection = find_connection(url, key)


class _Answer(BaseModel):
    todos: tuple[Todo, ...]
    output: str = ""
    is_error: bool = False


class ServerKeeper:
    """Runs calls on the server."""

    def __init__(self, style: Style, store: ServerStore, session: str, agent: str | None) -> None:
        self.turn = threading.RLock()
        self._style = style
        self._store = store
        settings = style.settings.model_dump()
        self._address = {"session": session, "agent": agent, "list": store.name, "settings": settings}
        self._last_seen: tuple[Todo, ...] = ()
        url = httpx.URL(store.connection.url)
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {store.connection.key}", "Content-Type": "application/json"},
            timeout=_TIMEOUT_SECONDS,
            # No connection is kept, so that there is nothing for the toolkit's user to close.
            limits=(limits := httpx.Limits(max_keepalive_connections=0)),
            transport=direct_transport(url, limits=limits),
        )

    def run(self, use: ToolUse) -> ToolResult:
        path, fields = f"/api/v1/tools/{self._style.name}/{use.tool}", {"input": use.arguments, "call_id": use.call_id}
        try:
            answer = self._ask(path, fields, self._store.patience)
        except TooDeepError as error:
            return ToolResult(f"Invalid input. {error}", True, self._last_seen)
        except ServerAwayError as error:
            logger.warning("%s", error)
            return ToolResult(_AWAY, True, self._last_seen)
        return ToolResult(answer.output, answer.is_error, answer.todos)

    def todos(self) -> tuple[Todo, ...]:
        """The server's list or, while the server is unreachable, the last one seen."""
        try:
            return self._ask(f"/api/v1/lists/{self._style.name}", {}, patience=0).todos
        except ServerAwayError:
            return self._last_seen

    def restore(self, todo_list: TodoList) -> None:
        """Leave the list as it is: the server's is never behind a transcript."""

    def _ask(self, path: str, fields: dict[str, Any], patience: float) -> _Answer:
        """Trying again is safe, since a call id that the server has seen gets its first answer."""
        body = json.dumps(clean_event(self._address | fields), default=str)
        deadline = time.monotonic() + patience
        while True:
            try:
                answer = self._read(self._post(path, body))
            except ServerAwayError:
                if time.monotonic() + _PAUSE_SECONDS > deadline:
                    raise
                time.sleep(_PAUSE_SECONDS)
            else:
                self._last_seen = answer.todos
                return answer

    def _post(self, path: str, body: str) -> httpx.Response:
        try:
            return self._http.post(path, content=body)
        except httpx.RequestError as error:
            raise ServerAwayError(f"Cannot reach {self._store.connection.url} ({type(error).__name__}).") from None

    def _read(self, response: httpx.Response) -> _Answer:
        url = self._store.connection.url
        if response.is_success:
            try:
                return _Answer.model_validate_json(response.content)
            except ValidationError:
                raise DeliveryError(f"{url} is not a todoboard server. Check the address.") from None
        problem = f"{url} answered {response.status_code}: {_detail(response)}"
        if response.is_server_error or response.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise ServerAwayError(problem)
        raise (KeyRefusedError if response.status_code in (401, 403) else DeliveryError)(problem)


def _detail(response: httpx.Response) -> str:
    try:
        return str(response.json()["detail"])
    except (ValueError, LookupError, TypeError):
        return response.reason_phrase
