"""Truncates text to a length, with an ellipsis that counts towards it."""


def shorten(text: str, chars: int, *, close_up: bool = False) -> str:
    """Truncate a text to `chars` characters, with an ellipsis. `close_up` leaves no space before it."""
    if len(text) <= chars:
        return text
    kept = text[: chars - 1]
    return (kept.rstrip() if close_up else kept) + "…"
