"""Tells the context that Codex sends in the user's name from what a person typed."""

import re

from todoboard.events.prompts import wrapping_tag

# Codex sends its own context as the user's, in tags with names like these. A person may use tags too.
_CONTEXT_TAG = re.compile(
    r"(?:^|[_-])(?:context|instructions|notification|mode|aborted|plugins|skills?|shell_command)$|^(?:user_action|hook_prompt)$"
)
_OTHER_CONTEXT = re.compile(r"\s*+(?:# AGENTS\.md instructions|</?image\b[^\n]*>$)")
_CWD = re.compile(r"<cwd>([^<]+)</cwd>|^Current working directory: (.+)$", re.MULTILINE)


def is_context(text: str) -> bool:
    """Whether a part of a user message looks like Codex's own."""
    return bool(_CONTEXT_TAG.search(wrapping_tag(text) or "") or _OTHER_CONTEXT.match(text))


def folder_in(text: str) -> str | None:
    """The working folder, if the text is Codex's description of its environment."""
    found = _CWD.search(text) if "<environment_context>" in text else None
    return found[1] or found[2] if found else None
