"""Adds the details that bear on a response's price to one that an older reader reported without them.

A logged event never changes, and a resend is dropped. So when a resend has those details, they are logged as one more
event, which moves the response's tokens to their right price and adds none.
"""

from hashlib import blake2b

import orjson

from todoboard.events.types import Event, MessageEvent, Usage

_DETAILS = frozenset({"cache_write_1h", "web_searches", "speed", "service_tier"})


def has_price_details(event: Event) -> bool:
    usage = event.usage if isinstance(event, MessageEvent) else None
    return usage is not None and not usage.amends and any(getattr(usage, name) for name in _DETAILS)


def without_details(usage: Usage) -> Usage:
    return Usage(**usage.model_dump(exclude={*_DETAILS, "amends"}))


def amendment_id(source_id: str) -> str:
    return "price:" + blake2b(source_id.encode(), digest_size=12).hexdigest()


def amendment_to(logged_payload: str, resend: Event) -> MessageEvent | None:
    """The event to log, if the resend reports the same tokens as the logged payload, and adds details."""
    if not (isinstance(resend, MessageEvent) and resend.id and resend.usage and has_price_details(resend)):
        return None
    logged = orjson.loads(logged_payload).get("usage")
    if logged is None or Usage.model_validate(logged) != without_details(resend.usage):
        return None
    usage = resend.usage.model_copy(update={"amends": True})
    return resend.model_copy(update={"id": amendment_id(resend.id), "text": "", "usage": usage})
