"""Passing a new key or link across one redirect, in a signed cookie.

Django's session would put the secret in the database, where only hashes are stored.
"""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

_COOKIE = "todoboard_once"
_SECONDS = 60


def redirect_with(request: HttpRequest, path: str, secret: str, about: str = "") -> HttpResponse:
    """Redirect to `path`, where `take` can read the secret for a minute."""
    response = HttpResponseRedirect(path)
    response.set_signed_cookie(
        _COOKIE,
        f"{secret} {about.encode().hex()}",
        _salt(request, path),
        max_age=_SECONDS,
        path=path,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Strict",
    )
    return response


def take(request: HttpRequest) -> tuple[str, str]:
    """The secret and what it is about, or two empty strings. Answer with `render_and_clear`."""
    value = request.get_signed_cookie(_COOKIE, "", _salt(request, request.path), _SECONDS) or ""
    secret, _, about = value.partition(" ")
    return secret, bytes.fromhex(about).decode()


def render_and_clear(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Render an uncacheable page, and delete the cookie."""
    response = render(request, template, context)
    add_never_cache_headers(response)
    if _COOKIE in request.COOKIES:
        response.delete_cookie(_COOKIE, request.path)
    return response


def _salt(request: HttpRequest, path: str) -> str:
    return f"{request.user.pk}:{path}"
