"""Whether a redacted input still shows all that it would do. Standard library only, for the hook's sake."""

import re
from itertools import starmap
from typing import Any

_MARK = re.compile(r"\[redacted [^\]\n]{1,60}\]")
# No blank, quote, operator, wildcard or `@`, and no start of a path or an option: no shell or URL makes more of it.
_PLAIN_WORD = re.compile(r"[\w+][\w+/=.:!%,^-]*+", re.ASCII)


def hides_only_words(real: Any, shown: Any) -> bool:
    """Whether `shown` is the JSON value `real`, but for marks that each stand for one plain word, such as a token.

    Otherwise a mark could hide a command, as in `--password "$(curl ...)"`, from the person who allows it.
    """
    if isinstance(real, str) and isinstance(shown, str):
        return real == shown or _differs_by_words(real, shown)
    if isinstance(real, dict) and isinstance(shown, dict):
        return hides_only_words([(str(name), item) for name, item in real.items()], list(shown.items()))
    if isinstance(real, list | tuple) and isinstance(shown, list | tuple):
        return len(real) == len(shown) and all(starmap(hides_only_words, zip(real, shown, strict=True)))
    return str(real) == str(shown)  # A number that JSON cannot hold is shown as text.


def _differs_by_words(real: str, shown: str) -> bool:
    first, *others = _MARK.split(shown)
    if not (others and real.startswith(first)):
        return False
    position = len(first)
    for number, kept in enumerate(others, 1):
        earlier_mark = _MARK.match(real, position)
        least = earlier_mark.end() if earlier_mark else position + 1
        end = len(real) - len(kept) if number == len(others) else real.find(kept, least)
        if end < least or not real.startswith(kept, end):
            return False
        hidden = real[position:end]
        if not (_MARK.fullmatch(hidden) or (_PLAIN_WORD.fullmatch(hidden) and ".." not in hidden)):
            return False
        position = end + len(kept)
    return True
