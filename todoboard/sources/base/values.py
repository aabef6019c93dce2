"""Lenient readings of the JSON values that every format has: times, text, token counts."""

import hashlib
import json
import re
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

import orjson

from todoboard.events.limits import MAX_NAME_CHARS

Record = dict[str, Any]

_LAST_PLAUSIBLE_SECOND = 10**11  # A larger number counts milliseconds.
_PLAUSIBLE_YEARS = range(1971, 9000)
_WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,18})(?:\.0*)?")
_MEDIA = ("image", "audio", "file", "document", "media", "inlineData", "fileData")
_MEDIA_FIELDS = frozenset({"source", "data", "url", "image_url", "file_data", *_MEDIA})


def moment(value: object) -> datetime | None:
    """An ISO 8601 time, or seconds or milliseconds since the epoch. None for anything else."""
    try:
        if isinstance(value, str) and len(value) > len("YYYYMMDD") and value.replace(".", "", 1).isdecimal():
            value = float(value)
        if isinstance(value, str):
            parsed = datetime.fromisoformat(value)
        elif isinstance(value, int | float):
            parsed = datetime.fromtimestamp(value / 1000 if value > _LAST_PLAUSIBLE_SECOND else value, UTC)
        else:
            return None
    except (ValueError, OverflowError, OSError):
        return None
    if parsed.year not in _PLAUSIBLE_YEARS:
        return None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first(record: Record, *names: str) -> Any:
    """For a field that has gone by several names."""
    return next((record[name] for name in names if record.get(name) is not None), None)


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def integer(value: object) -> int | None:
    """Tools that rewrite JSON may spell 12 as 12.0 or "12"."""
    if type(value) is int:
        return value
    whole = _WHOLE_NUMBER.fullmatch(str(value)) if isinstance(value, str | float) else None
    return int(whole[1]) if whole else None


def count(value: object) -> int:
    return max(integer(value) or 0, 0)


def decoded(value: Any) -> Any:
    """What a string of JSON holds. Broken JSON stays as it was sent."""
    if not isinstance(value, str):
        return value
    try:
        return orjson.loads(value)
    except orjson.JSONDecodeError:
        try:
            return json.loads(value)  # Unlike orjson, it takes lone surrogates.
        except (ValueError, RecursionError):
            return value


def texts(content: object) -> list[str]:
    """The text of each part of a message or result. Media are named, never copied."""
    parts = content if isinstance(content, list) else [content]
    return [text for part in parts if (text := _part_text(part))]


def text_of(content: object) -> str:
    return content if isinstance(content, str) else "\n".join(texts(content))


def output_of(content: Any) -> Any:
    """A tool's result: text where it is made of parts, and otherwise the JSON that it is."""
    parts = mappings(content)
    if parts and parts == content and all("type" in part and _part_text(part) is not None for part in parts):
        return text_of(content)
    return "" if content is None else content


def without(data: object, bulk: Collection[str]) -> Record | None:
    return {name: value for name, value in mapping(data).items() if name not in bulk} or None


def usage(model: object, fresh: object, output: object, cache_read: object = 0, cache_write: object = 0) -> Record:
    return {
        "model": string(model) or None,
        "input": count(fresh),
        "output": count(output),
        "cache_read": count(cache_read),
        "cache_write": count(cache_write),
    }


def usage_from_total(model: object, total: object, output: object, cache_read: object, cache_write: object) -> Record:
    """For providers whose input count includes the cached tokens."""
    return usage(model, count(total) - count(cache_read) - count(cache_write), output, cache_read, cache_write)


def digest(*values: object) -> str:
    """A short, stable name for something that has no id of its own."""
    return hashlib.blake2b(json.dumps(values, sort_keys=True, default=str).encode(), digest_size=10).hexdigest()


def fitted(name: str) -> str:
    return name if len(name) <= MAX_NAME_CHARS else digest(name)


def _part_text(part: object) -> str | None:
    if isinstance(part, str):
        return part
    if not isinstance(part, dict):
        return None
    kind = string(part.get("type"))
    if isinstance(part.get("text"), str) and (not kind or kind.lower().endswith("text")):
        return "" if part.get("thought") else string(part["text"])
    if kind == "tool_reference":
        return string(part.get("tool_name"))
    medium = kind.removeprefix("input_").replace("-", "_").partition("_")[0] or next(iter(part), "")
    return f"[{medium if kind else 'attachment'}]" if medium in _MEDIA and part.keys() & _MEDIA_FIELDS else None
