"""Runs a project's own output patterns with RE2, which takes linear time however a pattern is written."""

import re
from collections.abc import Callable
from typing import cast

from todoboard.events.cleaning import valid_text

Matcher = Callable[[str], re.Match[str] | None]

# In RE2 these classes hold only ASCII characters, so they are spelled out as Python means them.
_CLASSES = {r"\w": r"\pL\pN_", r"\d": r"\p{Nd}", r"\s": r"\s\v\x1c-\x1f\x85\pZ"}
_TOKEN = re.compile(r"\\.|\[\^?\]?|\{,(?=\d*\})|.", re.DOTALL)


def linear_matcher(pattern: re.Pattern[str]) -> Matcher:
    """Return an equivalent of `pattern.match` that runs on RE2.

    A pattern with syntax that RE2 lacks, such as a lookahead or a backreference, stays with Python's engine.
    """
    import re2  # Only projects with a table of their own pay for loading it.

    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(_in_re2_syntax(pattern.pattern), options)
    except re2.error:
        return pattern.match
    # RE2's word boundaries cannot be taught about other alphabets.
    has_boundary = r"\b" in pattern.pattern.lower()

    def match(line: str) -> re.Match[str] | None:
        if has_boundary and not line.isascii():
            return pattern.match(line)
        return cast("re.Match[str] | None", compiled.match(valid_text(line)))

    return match


def _in_re2_syntax(source: str) -> str:
    parts, in_class = [], False
    for token in _TOKEN.findall(source):
        if in_class:
            in_class = token == r"\]" or not token.endswith("]")
            parts.append(_CLASSES.get(token, token))
        elif members := _CLASSES.get(token.lower()):
            parts.append(f"[{members}]" if token.islower() else f"[^{members}]")
        else:
            in_class = token.startswith("[")
            parts.append("{0," if token == "{," else token)
    return "".join(parts)
