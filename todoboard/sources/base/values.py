"""Lenient converters for the JSON values that every format has: times, text and token counts."""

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
_PRICED_TIERS = {"priority": "priority", "fast": "priority", "flex": "flex"}
_MEDIA = ("image", "audio", "file", "document", "media", "inlineData", "fileData")
_MEDIA_FIELDS = frozenset({"source", "data", "url", "image_url", "file_data", *_MEDIA})


def moment(value: object) -> datetime | None:
    """Parse an ISO 8601 time, or seconds or milliseconds since the epoch. None for anything else."""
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
    """The value if it is a JSON object, or else an empty one."""
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Record]:
    """The objects in a JSON array. Empty for any other value."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first(record: Record, *names: str) -> Any:
    """The first of these fields that is set, for a field that has had several names."""
    return next((record[name] for name in names if record.get(name) is not None), None)


def string(value: object) -> str:
    """The value if it is a string, or else ""."""
    return value if isinstance(value, str) else ""


def integer(value: object) -> int | None:
    """The value as an integer, or None. Tools that rewrite JSON may spell 12 as 12.0 or "12"."""
    if type(value) is int:
        return value
    whole = _WHOLE_NUMBER.fullmatch(str(value)) if isinstance(value, str | float) else None
    return int(whole[1]) if whole else None


def count(value: object) -> int:
    """The value as an integer of 0 or more. 0 if it is no integer."""
    return max(integer(value) or 0, 0)


def decoded(value: Any) -> Any:
    """Parse a string of JSON. Broken JSON, and any other value, is returned unchanged."""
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
    """The text of a message or result, with its parts joined by line breaks."""
    return content if isinstance(content, str) else "\n".join(texts(content))


def output_of(content: Any) -> Any:
    """A tool's result: text where it is made of parts, and otherwise the JSON that it is."""
    parts = mappings(content)
    if parts and parts == content and all("type" in part and _part_text(part) is not None for part in parts):
        return text_of(content)
    return "" if content is None else content


def without(data: object, bulk: Collection[str]) -> Record | None:
    """A JSON object without the fields in `bulk`, or None if nothing is left."""
    return {name: value for name, value in mapping(data).items() if name not in bulk} or None


def usage(model: object, fresh: object, output: object, cache_read: object = 0, cache_write: object = 0) -> Record:
    """An event's token usage. `fresh` counts the input tokens that were not cached."""
    return {
        "model": string(model) or None,
        "input": count(fresh),
        "output": count(output),
        "cache_read": count(cache_read),
        "cache_write": count(cache_write),
    }


def usage_from_total(model: object, total: object, output: object, cache_read: object, cache_write: object) -> Record:
    """An event's token usage, for providers whose input count includes the cached tokens."""
    return usage(model, count(total) - count(cache_read) - count(cache_write), output, cache_read, cache_write)


def on_tier(counted: Record, service_tier: object) -> Record:
    """The token usage with OpenAI's service tier, if that is one with prices of its own."""
    tier = _PRICED_TIERS.get(string(service_tier))
    return counted | {"service_tier": tier} if tier else counted


def digest(*values: object) -> str:
    """A short, stable name for something that has no id of its own."""
    return hashlib.blake2b(json.dumps(values, sort_keys=True, default=str).encode(), digest_size=10).hexdigest()


def fitted(name: str) -> str:
    """The name, or its digest if it is too long for an id."""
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
