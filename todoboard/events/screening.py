"""Tells in one pass over an event's JSON that cleaning would leave it as it is, which is so of nearly every event.

The screen may flag what is harmless, but must pass nothing that `cleaning` would change. So a new rule in `redaction`
needs a sign here, and a property test fails until it has one.
"""

from math import isfinite
from typing import Any

import orjson
import re2

from todoboard.events.cleaning import clean_event
from todoboard.events.limits import MAX_DEPTH, MAX_TEXT_BYTES
from todoboard.events.redaction import SECRET_NAME

_WORD = r"[\w\x80-\xff-]"
_SIGNS = (
    r"\\u0000",
    r"[:,\[]-?\d{19}",  # Perhaps more than 64 bits.
    r"\xc4[\xb0\xb1]|\xc5\xbf|\xe2\x84\xaa",  # The letters that Python takes for i, s and k when it ignores case.
    r"PRIVATE KEY",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    rf"(?:AIza|ya29\.|GOCSPX-|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|k_live_|k_test_|whsec_){_WORD}{{10}}",
    rf"(?:hf_|npm_|gsk_|xai-|dop_v1_|pypi-AgE|SG\.|tb[wr]_){_WORD}{{20}}",
    r"sk-(?:ant-|proj-|svcacct-|admin-|or-|[A-Za-z0-9]{20})",
    r"hooks\.slack\.com/services/",
    r"\.eyJ",
    r"""://[^ :/@"']*:[^ /"']+@""",
    r"(?i:--(?:[a-z]+-)*(?:passw(?:or)?d|token|api-?key|client-secret|secret-key))",
    r"(?i:; ?pwd ?=)",
    r"(?:_TOKEN|KEY)=",
    rf"""(?i:(?:{SECRET_NAME}|authorization)(?:\\n)?[\\"']* ?[:=])""",  # In a text, or as a field's name.
)


def _compiled() -> "re2._Regexp[bytes]":
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # type: ignore[attr-defined]
    return re2.compile("|".join(_SIGNS).encode(), options)


_ANY_SIGN = _compiled()


def cleaned(event: dict[str, Any]) -> dict[str, Any]:
    """Like `clean_event`, but an event that needs no cleaning is returned itself."""
    return event if json_if_clean(event) else clean_event(event)


def cleaned_json(event: dict[str, Any]) -> bytes:
    """What `clean_event` returns, as JSON."""
    return json_if_clean(event) or orjson.dumps(clean_event(event))


def json_if_clean(event: dict[str, Any]) -> bytes | None:
    """An event's JSON, if it surely needs no cleaning. We serialise it, since a sender's escapes could hide a sign."""
    try:
        encoded = orjson.dumps(event)
    except orjson.JSONEncodeError:  # Such as a lone surrogate.
        return None
    if len(encoded) > MAX_TEXT_BYTES or _ANY_SIGN.search(encoded):
        return None
    # The JSON shows neither of these plainly: NaN is written as null, and texts have brackets too.
    may_be_odd = b"null" in encoded or (len(encoded) > 2 * MAX_DEPTH and _brackets_in(encoded) > MAX_DEPTH)
    return None if may_be_odd and _is_too_deep_or_not_finite(event, 0) else encoded


def _brackets_in(encoded: bytes) -> int:
    return encoded.count(b"{") + encoded.count(b"[")


def _is_too_deep_or_not_finite(value: Any, depth: int) -> bool:
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        others = (item for item in items if type(item) is not str)
        return depth > MAX_DEPTH or any(_is_too_deep_or_not_finite(item, depth + 1) for item in others)
    return isinstance(value, float) and not isfinite(value)
