"""Finds a text in stored JSON as pages and search would show it, and cuts it out, leaving the rest.

What is shown whole may be stored in pieces: split by a colour code or by Markdown's marks, or escaped as JSON.
Case is ignored, as it is in search, since a copy in capitals gives away as much.
"""

import html
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b, shake_256
from typing import Any, Self
from urllib.parse import unquote

import orjson
from pydantic import BaseModel, ValidationError

from todoboard.events.remains import content_of, texts_in
from todoboard.events.types import EVENT, Event

MARK = "[redacted by an owner]"
"""Shaped like redaction's marks, so a copy that still has the text is no retelling."""

_Span = tuple[int, int]
_Decoder = tuple[re.Pattern[str], Callable[[str], str]]

_UNSEEN: _Decoder = (
    re.compile(
        r"\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|\x1b\[[0-?]*+[ -/]*+[@-~]|\x1b[ -/]*+[0-~]"
        r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\xad\u200b-\u200f\u2060\ufeff]"
    ),
    lambda code: "",
)
_JSON: _Decoder = (
    re.compile(r'\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\[\\/"bfnrt]'),
    lambda escape: json.loads(f'"{escape}"'),
)
_DECODERS: tuple[_Decoder, ...] = (
    _UNSEEN,
    *(_JSON, _UNSEEN) * 3,  # A tool's output is often JSON, quoted in more JSON.
    (re.compile(r"\\[!-/:-@\[-`{-~]"), lambda escape: escape[1]),
    (re.compile(r"&#?\w{1,32};"), html.unescape),
    (re.compile(r"(?:%[0-9a-fA-F]{2}){1,4}"), unquote),
    (re.compile(r"`|\*\*|~~"), lambda marks: ""),
    (re.compile(r"\*|(?<![^\W_])_|_(?![^\W_])"), lambda marks: ""),
    (re.compile(r"\s{2,}|[^\S ]"), lambda space: " "),
)
_SHAPE_BYTES = 6


@dataclass(frozen=True)
class _Reading:
    """A text after some decoding, which can say where each of its characters came from."""

    text: str
    source: "tuple[_Reading, _Decoder] | None" = None

    def decoded(self, decoder: _Decoder) -> "_Reading":
        pattern, decode = decoder
        text = pattern.sub(lambda match: decode(match[0]), self.text)
        return self if text == self.text else _Reading(text, (self, decoder))

    def stored_span(self, start: int, end: int) -> _Span:
        if self.source is None:
            return start, end
        return self.source[0].stored_span(self._origin(start)[0], self._origin(end - 1)[1])

    def _origin(self, position: int) -> _Span:
        edit = bisect_right(self._edits, position, key=lambda each: each[0][0])
        (_, end), origin = self._edits[edit - 1] if edit else ((0, 0), (0, 0))
        shifted = position - end + origin[1]
        return origin if position < end else (shifted, shifted + 1)

    @cached_property
    def _edits(self) -> list[tuple[_Span, _Span]]:
        """Each replacement's place here, and the place in the source of what it replaced."""
        assert self.source
        source, (pattern, decode) = self.source
        edits, shift = [], 0
        for match in pattern.finditer(source.text):
            start, length = match.start() + shift, len(decode(match[0]))
            edits.append(((start, start + length), match.span()))
            shift += length - len(match[0])
        return edits


def caseless(text: str) -> str:
    """Return the text in lower case, with every character in its place, which `casefold` does not ensure."""
    return text.replace("İ", "i").lower().replace("ς", "\N{GREEK SMALL LETTER SIGMA}")


def shows(content: Any, secret: str) -> bool:
    """Whether JSON shows a text, in one string or across several, as a command's arguments or a named field do."""
    as_json = orjson.dumps(content, option=orjson.OPT_INDENT_2).decode()
    forms = (" ".join(texts_in(content)), as_json, as_json.replace('"', ""))
    return any(caseless(secret) in caseless(reading.text) for form in forms for reading in _readings(form))


def excised(content: Any, secret: str, mark: str = MARK) -> Any:
    """Return JSON with a text replaced wherever one of its strings, names or numbers shows it."""
    if isinstance(content, dict):
        return {excised(name, secret, mark): excised(item, secret, mark) for name, item in content.items()}
    if isinstance(content, list):
        return [excised(item, secret, mark) for item in content]
    if type(content) in (int, float) and secret in str(content):
        return str(content).replace(secret, mark)
    if not isinstance(content, str):
        return content
    kept, end = [], 0
    for span in sorted(_spans_of(secret, content)):
        if span[0] >= end:
            kept += [content[end : span[0]], mark]
        end = max(end, span[1])
    return "".join(kept) + content[end:]


def excised_fields(fields: dict[str, Any], secret: str) -> dict[str, Any] | None:
    """Return the fields with a text cut out of their values, or None if they would still show it."""
    # Tried with a mark that cannot itself hold the text.
    if shows([excised(value, secret, "\ufffd") for value in fields.values()], secret):
        return None
    return {name: excised(value, secret) for name, value in fields.items()}


def excised_event(event: Event, secret: str) -> Event | None:
    """Return the event with a text cut out of its content, or None if that cannot be done."""
    content = excised_fields(event.model_dump(mode="json", include=set(content_of(event))), secret)
    try:
        return None if content is None else EVENT.validate_python(event.model_dump() | content)
    except ValidationError:
        return None


class Trace(BaseModel):
    """Recognises an erased text in later events, without holding it. Its methods take a key that is not stored."""

    length: int
    shape: str
    """Two keyed bits for each of the first few bytes, which rule out nearly every place without hashing it."""
    digest: str

    @classmethod
    def of(cls, secret: str, key: bytes) -> Self:
        encoded = caseless(secret).encode()
        shape = encoded[:_SHAPE_BYTES].translate(_shapes(key)).hex()
        return cls(length=len(encoded), shape=shape, digest=_digest(encoded, key))

    def find(self, content: Any, key: bytes) -> str | None:
        """Return the erased text in lower case, if this JSON shows it."""
        shape, shapes = bytes.fromhex(self.shape), _shapes(key)
        for form in (" ".join(texts_in(content)), orjson.dumps(content).decode()):
            for reading in _readings(form):
                encoded = caseless(reading.text).encode(errors="surrogatepass")
                shaped, start = encoded.translate(shapes), -1
                while (start := shaped.find(shape, start + 1)) >= 0:
                    if _digest(candidate := encoded[start : start + self.length], key) == self.digest:
                        return candidate.decode()
        return None


def _shapes(key: bytes) -> bytes:
    return bytes(byte & 3 for byte in shake_256(key).digest(256))


def _digest(text: bytes, key: bytes) -> str:
    return blake2b(text, key=key, digest_size=16).hexdigest()


def _readings(text: str) -> Iterator[_Reading]:
    yield (reading := _Reading(text))
    for decoder in _DECODERS:
        if (decoded := reading.decoded(decoder)) is not reading:
            yield (reading := decoded)


def _spans_of(secret: str, text: str) -> Iterator[_Span]:
    wanted = caseless(secret)
    for reading in _readings(text):
        searched, end = caseless(reading.text), 0
        while (start := searched.find(wanted, end)) >= 0:
            end = start + len(secret)
            yield reading.stored_span(start, end)
