"""A hook that waits for an answer, and the person who gives it, both light enough to run by the hundred."""

import asyncio
import re
import secrets
from dataclasses import dataclass, field
from typing import Any

import httpx
import orjson

from benchmarks.load import poster
from tests.support.server import Project, Server

PATH = "/api/v1/answers"
POLL_SECONDS = 25


@dataclass(frozen=True)
class Prompt:
    session: str
    id: str = field(default_factory=lambda: secrets.token_hex(16))

    @property
    def command(self) -> str:
        return f"rm -rf build/{self.id}"

    @property
    def events(self) -> list[dict[str, object]]:
        call = {"type": "tool_call", "input": {"command": self.command}}
        wait = {"type": "state", "state": "waiting", "kind": "permission", "reason": self.command}
        common = {"session": self.session, "tool": "Bash", "call_id": self.id}
        return [{**common, **event, "id": f"{event['type']}-{self.id}"} for event in (call, wait)]

    async def poll(self, project: Project, seconds: float = POLL_SECONDS, **fields: object) -> Any:
        """Over a new connection, as a hook does."""
        request = {"id": self.id, "digest": self.id, "kind": "permission", "tool": "Bash", "whole": True}
        request |= {"input": {"command": self.command}, "actions": ["allow", "deny"]}
        body = {"session": self.session, "request": request, "wait": seconds, **fields}
        async with poster(project.server.port, project.write_key) as http:
            status, reply = await http.exchange(PATH, body)
        if status != 200:
            raise ConnectionError(reply.decode())
        return orjson.loads(reply)


class Person:
    """The first owner, in a browser."""

    def __init__(self, server: Server) -> None:
        self._http: httpx.Client = server.signed_in()
        [token] = set(re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', self._http.get("/").text))
        self._http.headers.update({"X-CSRFToken": token, "X-Requested-With": "fetch"})

    async def load_board(self) -> str:
        return (await asyncio.to_thread(self._http.get, "/")).text

    async def send(self, path: str, **fields: str) -> bool:
        return (await asyncio.to_thread(self._http.post, path, data=fields)).status_code == 204

    async def allow(self, session_id: str, request_id: str, digest: str) -> bool:
        return await self.send(f"/sessions/{session_id}/answer?request={request_id}&digest={digest}", decision="allow")
