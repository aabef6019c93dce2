"""What a command inherits from the constructs around it, such as where its output goes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from todoboard.audit.shell.nodes import Node, Redirections, Simple
from todoboard.audit.shell.states import State, expand, expand_all

_KEEP_THE_END = frozenset({"tail", "tee", "cat"})
_SHOWS_FAILURES = re.compile(r"FAIL|(?i:test result(?!: ok))")


class Place(NamedTuple):
    """The surroundings of a command."""

    tested: bool = False
    """Its exit code is asked for, as by `if` or `&&`, so `set -e` does not apply."""
    filtered: bool = False
    """As in `Command`."""
    muted: bool = False
    """All that it prints may be missing from the script's output."""
    hides_output: bool = False
    """What it prints goes to a pipe, a file or a variable."""
    hides_errors: bool = False
    writes: tuple[str, ...] = ()
    in_loop: bool = False
    repeats: bool = False
    """It is in a loop whose rounds we cannot count."""
    in_function: bool = False
    path: tuple[int, ...] = ()
    """Tells apart the calls of a function and the rounds of a loop."""

    def redirected(self, redirections: Redirections, state: State) -> "Place":
        if not redirections.writes:
            return self
        return self._replace(
            muted=True,
            hides_output=self.hides_output or redirections.hides_output,
            hides_errors=self.hides_errors or redirections.hides_errors,
            writes=tuple(expand(word, state) for word in redirections.writes),
        )

    def captured(self) -> "Place":
        """Return the place inside `$(...)`, or of a job that nobody waits for."""
        return self._replace(muted=True, hides_output=True, writes=())

    def piped(self, later: Sequence[Node], state: State) -> "Place":
        """Return the place of a pipeline's stage that these stages follow."""
        if not later:
            return self
        filters = [(expand_all(each.words, state) if isinstance(each, Simple) else ()) or ("",) for each in later]
        return self._replace(
            filtered=self.filtered or not all(map(_keeps_failures, filters)),
            muted=self.muted
            or any(each.redirections.writes for each in later if isinstance(each, Simple))
            or any(words[0] != "head" and words[0] not in _KEEP_THE_END for words in filters),
            hides_output=True,
            writes=(),
        )


def _keeps_failures(words: Sequence[str]) -> bool:
    if words[0] not in {"grep", "egrep", "rg"}:
        return words[0] in _KEEP_THE_END
    options = "".join(word for word in words if word.startswith("-"))
    patterns = " ".join(words).upper() if "i" in options else " ".join(words)
    return set(options).isdisjoint("vmcqo") and bool(_SHOWS_FAILURES.search(patterns))
