"""Websocket URLs."""

from typing import Any

from channels.auth import AuthMiddlewareStack
from channels.routing import URLRouter
from django.urls import path, re_path

from sessions.live.consumers import BoardConsumer, PageConsumer, SessionConsumer

websocket_urlpatterns: list[Any] = [
    path("ws/board", BoardConsumer.as_asgi()),  # type: ignore[arg-type]
    path("ws/sessions/<uuid:uid>", SessionConsumer.as_asgi()),  # type: ignore[arg-type]
    re_path("", PageConsumer.as_asgi()),  # type: ignore[arg-type]  # Refuses, where no match would raise.
]

websocket_application = AuthMiddlewareStack(URLRouter(websocket_urlpatterns))
