"""Errors of the HTTP API, as RFC 9457 problem documents."""

from http import HTTPStatus

import orjson
from django.http import HttpResponse
from django.utils.log import log_response

from todoboard.events.cleaning import valid_text
from todoboard.events.limits import MAX_BODY_BYTES, MIB

CONTENT_TYPE = "application/problem+json"


class Problem(Exception):  # noqa: N818
    """An HTTP error. `detail` says what went wrong and how to fix it."""

    def __init__(self, status: int, detail: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.detail = valid_text(detail)
        self.headers = headers or {}

    @property
    def body(self) -> bytes:
        title = HTTPStatus(self.status).phrase
        return orjson.dumps({"type": "about:blank", "title": title, "status": self.status, "detail": self.detail})

    def response(self) -> HttpResponse:
        return HttpResponse(self.body, status=self.status, content_type=CONTENT_TYPE, headers=self.headers)


class StillRebuilding(Problem):
    """The answer needs sessions whose rebuild is not complete."""

    def __init__(self, subject: str) -> None:
        detail = f"{subject} being rebuilt from the log, as after an upgrade. Nothing is lost. Try again shortly."
        super().__init__(503, detail, {"Retry-After": "1"})

    def response(self) -> HttpResponse:
        return self.as_expected(super().response())

    @staticmethod
    def as_expected(response: HttpResponse) -> HttpResponse:
        """Django logs a response once, and left to itself would log any 503 as an error."""
        log_response("Waiting for a rebuild", response=response, level="info")
        return response


def body_too_large() -> Problem:
    limit = MAX_BODY_BYTES // MIB
    return Problem(413, f"The body is over the limit of {limit} MiB, before or after gzip. Send fewer events at once.")


def unknown_host() -> Problem:
    return Problem(400, "This server does not answer to that Host. Set TODOBOARD_PUBLIC_URL to the address in use.")


def unknown_key(scope: str) -> Problem:
    return Problem(
        401,
        "The key is missing, unknown or revoked. "
        f"Send `Authorization: Bearer KEY` with one from `todoboard key create --scope {scope}`.",
        {"WWW-Authenticate": "Bearer"},
    )


def wrong_scope(scope: str) -> Problem:
    return Problem(403, f"This key cannot {scope}. Make one with `todoboard key create --scope {scope}`.")


def unavailable(cause: str) -> Problem:
    return Problem(503, f"{cause} Try again shortly: resending is safe.", {"Retry-After": "1"})
