"""Websocket consumers, which authenticate a page and register it with the hub."""

from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.http import QueryDict

from sessions import access
from sessions.answering.authority import Answerer
from sessions.hosts import is_our_origin
from sessions.live.hub import hub
from sessions.live.watchers import BoardWatcher, SessionWatcher, Viewer, Watcher
from sessions.models import AgentSession
from sessions.queries.board import Board


class PageConsumer(AsyncWebsocketConsumer):
    """The base consumer. It accepts signed-in users from our own origin, and only sends."""

    scope: Any
    watcher: Watcher | None = None

    async def connect(self) -> None:
        headers = {name.decode(): value.decode("latin-1") for name, value in self.scope["headers"]}
        if self.scope["user"].is_authenticated and is_our_origin(headers.get("origin", ""), headers.get("host", "")):
            self.watcher = await database_sync_to_async(self._admit)()
        if self.watcher is None:
            return await self.close()
        await self.accept()
        return hub.join(self.watcher)

    async def disconnect(self, code: int) -> None:
        if self.watcher:
            hub.leave(self.watcher)

    def watch(self, viewer: Viewer) -> Watcher | None:
        """What this socket follows, or None if the viewer may not."""
        return None

    def _admit(self) -> Watcher | None:
        user, sign_in = self.scope["user"], self.scope["session"].session_key
        rights = access.project_ids_of(user), Answerer.of(user)
        return self.watch(Viewer(user.pk, sign_in, user.get_session_auth_hash(), *rights))


class BoardConsumer(PageConsumer):
    def watch(self, viewer: Viewer) -> Watcher:
        query = QueryDict(self.scope["query_string"])
        return BoardWatcher(self, viewer, Board.of(viewer.user_id, viewer.project_ids, query, viewer.answerer))


class SessionConsumer(PageConsumer):
    def watch(self, viewer: Viewer) -> Watcher | None:
        uid = self.scope["url_route"]["kwargs"]["uid"]
        session = AgentSession.objects.filter(project__in=viewer.project_ids, uid=uid).first()
        return SessionWatcher(self, viewer, session.root_id) if session else None
