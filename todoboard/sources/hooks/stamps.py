"""Digests and times without `hashlib` and `datetime`, which together take nearly as long to import as `json`."""

import json
import time

try:
    from _blake2 import blake2b
except ImportError:  # Not CPython, or a build without it.
    from hashlib import blake2b


def digest(*values: object) -> str:
    """A short name that depends only on these JSON values."""
    return blake2b(json.dumps(values, sort_keys=True).encode(), digest_size=12).hexdigest()


def now() -> int:
    """Microseconds since the epoch."""
    return time.time_ns() // 1000


def iso_time(microseconds: int) -> str:
    """Format microseconds since the epoch as ISO 8601, in UTC."""
    seconds, fraction = divmod(microseconds, 1_000_000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{fraction:06}Z"
