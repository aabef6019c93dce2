"""Authentication for the read API."""

from contextlib import suppress
from typing import cast

from django.db import OperationalError
from django.http import HttpRequest
from ninja.security import HttpBearer

from sessions import access
from sessions.actions.keys import note_use
from sessions.models import ApiKey


class KeyOrSignIn(HttpBearer):
    """Accepts a read key or a browser's session cookie. Nothing here writes, so no CSRF token is needed."""

    def __call__(self, request: HttpRequest) -> access.Reader:
        if "Authorization" not in request.headers and request.user.is_authenticated:
            return request.user
        return self.authenticate(request, request.headers.get("Authorization", ""))

    def authenticate(self, request: HttpRequest, token: str) -> ApiKey:
        key = access.require_key(access.bearer_digest(token), ApiKey.Scope.READ)
        with suppress(OperationalError):  # A database that is full or busy can still be read.
            note_use({key.pk: key.last_used_at})
        return key


def reader_of(request: HttpRequest) -> access.Reader:
    return cast("access.Reader", request.auth)  # type: ignore[attr-defined]  # Set by django-ninja.
