"""Requests and replies of the write routes."""

import asyncio
import gzip
import io
import json
import zlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import orjson
from pydantic import BaseModel, ValidationError

from sessions import problems
from sessions.models import ApiKey
from sessions.problems import Problem
from todoboard.events.cleaning import TooDeepError, clean_event
from todoboard.events.limits import MAX_BODY_BYTES, MAX_DEPTH
from todoboard.events.types import describe

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)

_QUICK_BYTES = 16 * 1024
_FREELY_INFLATED_BYTES = 256 * 1024


@dataclass(frozen=True, slots=True)
class Request:
    """An authenticated request to a write route."""

    headers: dict[str, str]
    """With lower-case names."""
    raw_body: bytes
    key: ApiKey
    origin: str
    """The scheme and host that links in the reply should use."""
    arguments: dict[str, str]
    """The named parts of the route's path."""
    disconnection: Callable[[], Awaitable[object]]
    """Returns once the client has hung up."""
    make_room: Callable[[], Awaitable[None]]
    """Waits until there is memory for a body of the largest size, and keeps it until the request is answered."""

    @property
    def is_encoded(self) -> bool:
        """Whether the body is not plain, by its header or by gzip's first bytes."""
        return self._encoding != "identity" or self.raw_body.startswith(b"\x1f\x8b")

    @property
    def _encoding(self) -> str:
        return self.headers.get("content-encoding", "identity").strip().lower()

    async def parse(self, parser: Callable[[bytes], T]) -> T:
        """Run a parser on the decompressed body: in a thread, unless the body is too small to hold up the loop."""
        if self._encoding not in ("identity", "gzip", "x-gzip"):
            raise Problem(415, "That Content-Encoding is not supported. Send the body plain, or with gzip.")
        if self.is_encoded:
            return await asyncio.to_thread(parser, await self._inflated())
        if len(self.raw_body) > _QUICK_BYTES:
            return await asyncio.to_thread(parser, self.raw_body)
        return parser(self.raw_body)

    async def _inflated(self) -> bytes:
        if (plain := await asyncio.to_thread(_gunzip, self.raw_body, _FREELY_INFLATED_BYTES)) is None:
            await self.make_room()
            if (plain := await asyncio.to_thread(_gunzip, self.raw_body, MAX_BODY_BYTES)) is None:
                raise problems.body_too_large()
        return plain


@dataclass(frozen=True, slots=True)
class Reply:
    """A write route's HTTP response."""

    body: bytes
    status: int = 200
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of_problem(cls, problem: Problem) -> Self:
        return cls(problem.body, problem.status, problems.CONTENT_TYPE, problem.headers)


def json_object(body: bytes) -> dict[str, Any]:
    """Parse a body, whatever its Content-Type claims."""
    try:
        document = orjson.loads(body)
    except orjson.JSONDecodeError:
        document = _parse_leniently(body)
    if not isinstance(document, dict):
        raise Problem(422, "The body must be a JSON object. See /api/v1/docs for its fields.")
    return document


def validated(model: type[Model], body: bytes) -> Model:
    """Clean and redact a body like an event, and validate it. A null stands for a field that was left out."""
    try:
        fields = clean_event(json_object(body))
        return model.model_validate({name: value for name, value in fields.items() if value is not None})
    except TooDeepError as error:
        raise Problem(422, str(error)) from None
    except ValidationError as error:
        raise Problem(422, describe(error)) from None


def _parse_leniently(body: bytes) -> Any:
    """Parse with the standard library, which also takes a BOM, UTF-16, lone surrogates, NaN and control codes."""
    try:
        return json.loads(body, strict=False)
    except RecursionError:
        raise Problem(422, f"The JSON is nested more than {MAX_DEPTH} deep. Flatten it.") from None
    except UnicodeDecodeError as error:
        raise Problem(400, f"Byte {error.start} of the body is not valid text. Encode it as UTF-8.") from None
    except ValueError as error:
        raise Problem(400, f"The body is not valid JSON ({error}). Send one JSON object.") from None


def _gunzip(body: bytes, limit: int) -> bytes | None:
    """None if it is over the limit."""
    try:
        plain = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise Problem(400, "The body is not whole, valid gzip. Compress it again, or send it plain.") from None
    return plain if len(plain) <= limit else None
