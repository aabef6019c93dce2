"""Fits a text to a length, with an ellipsis that counts towards it."""


def shorten(text: str, chars: int, *, close_up: bool = False) -> str:
    """`close_up` leaves no space before the ellipsis."""
    if len(text) <= chars:
        return text
    kept = text[: chars - 1]
    return (kept.rstrip() if close_up else kept) + "…"
