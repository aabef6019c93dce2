"""Formatters for the server's log, which leave out payloads, keys and one-time links."""

import logging
import re
import traceback
from datetime import UTC, datetime
from typing import Any

import orjson

from todoboard.events.cleaning import valid_text
from todoboard.events.redaction import redact

# Tokens in paths are longer than a session's id, which is worth keeping.
_TOKEN_IN_PATH = re.compile(r"(?<=/)[\w-]{37,}")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return orjson.dumps(_fields(record)).decode()


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        frames = fields.pop("frames", [])
        start = [fields.pop(name) for name in ("time", "level", "logger", "message")]
        line = " ".join([*start, *(f"{name}={value}" for name, value in fields.items())])
        return "\n    ".join(["".join(filter(str.isprintable, line)), *frames])


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": _TOKEN_IN_PATH.sub("…", redact(valid_text(_message(record)))),
        **getattr(record, "fields", {}),
    }
    if record.exc_info and (error := record.exc_info[1]):
        fields["error"] = type(error).__qualname__
        fields["frames"] = [
            f"{at.filename}:{at.lineno} in {at.name}" for at in traceback.extract_tb(error.__traceback__)
        ]
    return fields


def _message(record: logging.LogRecord) -> str:
    """The log message, with exceptions reduced to their type: their text often quotes the input."""
    if not record.args or not isinstance(record.args, tuple):
        return record.getMessage()
    return str(record.msg) % tuple(type(each).__name__ if isinstance(each, Exception) else each for each in record.args)
