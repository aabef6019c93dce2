"""Recognises the plan that Codex's plan mode ends a turn with. Standard library only: the hook loads it."""

_OPENING, _CLOSING = "<proposed_plan>", "</proposed_plan>"


def proposed_plan(reply: str) -> str | None:
    """The plan that a reply proposes, if any. Its tag starts a line, unlike a mention of the tag."""
    _, found, rest = f"\n{reply.lstrip()}".rpartition(f"\n{_OPENING}")
    return (rest.partition(_CLOSING)[0].strip() or None) if found else None
