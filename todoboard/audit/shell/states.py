"""The state of a shell along one way through a script, and the expansion of words in that state."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from todoboard.audit.shell.nodes import Part, Simple, Substitution, UnsupportedError, Variable, Word

NONZERO = "\x01"
"""Stands in a word for an exit code of which we know only that it is not 0."""
UNKNOWN_OUTPUT = "$(…)"
MAX_WORD_CHARS = 100_000
_MAX_ARGUMENTS = 50_000

Flow = Literal["on", "exit", "return", "break", "continue"]


class State(NamedTuple):
    """What is known at one point of a script. The last three fields have a bit for each command."""

    status: str = "0"
    """`$?`"""
    flow: Flow = "on"
    errexit: bool = False
    pipefail: bool = False
    pipe_status: tuple[str, ...] = ()
    variables: frozenset[tuple[str, str]] = frozenset()
    """Those whose values are known. "@" holds the arguments, apart by NUL, and "trap" the EXIT trap."""
    printed: tuple[str, ...] = ()
    """The lines that it has echoed and that the real output holds too."""
    may_have_passed: int = 0
    may_have_failed: int = 0
    surely_ran: int = 0

    @property
    def ok(self) -> bool:
        return self.status == "0"

    def value(self, name: str) -> str | None:
        """Return a variable's value, or None if it is not known."""
        if not self.variables and name.isalpha():
            return None
        if name == "?":
            return self.status
        if name.lower().startswith("pipestatus["):
            stages, place = self.pipe_status, int(name[-2]) - name.islower()  # zsh counts from 1.
            return stages[place] if 0 <= place < len(stages) else None
        if name.isdecimal():
            arguments = self.arguments
            return arguments[int(name) - 1] if arguments and len(name) < 3 and 0 < int(name) <= len(arguments) else None
        return next((value for known, value in self.variables if known == name), None)

    @property
    def arguments(self) -> list[str] | None:
        joined = self.value("@")
        return None if joined is None else joined.split("\0")[1:]

    def assigning(self, name: str, value: str | None) -> "State":
        """Return this state with a variable set, or with None, forgotten."""
        others = frozenset(pair for pair in self.variables if pair[0] != name)
        return self._replace(variables=others if value is None else others | {(name, value)})

    def with_arguments(self, arguments: Iterable[str] | None) -> "State":
        return self.assigning("@", None if arguments is None else "".join(f"\0{each}" for each in arguments))

    def forgetting(self, names: Iterable[str]) -> "State":
        lost = set(names)
        return self._replace(variables=frozenset(pair for pair in self.variables if pair[0] not in lost))

    def with_history_of(self, other: "State") -> "State":
        """Return this shell's state after another shell, which it started, has printed and run what `other` has."""
        return State._make(self[:_HISTORY] + other[_HISTORY:])

    def ending_with(self, status: str) -> "State":
        """Return this state after a command that is not a pipeline."""
        return self._replace(status=status, pipe_status=(status,))


_HISTORY = State._fields.index("printed")


def merged(states: Iterable[State], watched: int) -> list[State]:
    """Join the states that differ only in what became of commands that are not `watched`."""
    joined: dict[object, State] = {}
    for state in states:
        key = (state[: _HISTORY + 1], state.may_have_passed & watched, state.may_have_failed & watched)
        if other := joined.get(key):
            state = state._replace(
                may_have_passed=state.may_have_passed | other.may_have_passed,
                may_have_failed=state.may_have_failed | other.may_have_failed,
                surely_ran=state.surely_ran & other.surely_ran,
            )
        joined[key] = state
    return list(joined.values())


def split(states: Sequence[State], *, ok: bool) -> tuple[list[State], list[State]]:
    """The states that go on with this outcome, and the others."""
    chosen = [state for state in states if state.flow == "on" and state.ok == ok]
    return chosen, [state for state in states if state.flow != "on" or state.ok != ok]


def with_status(states: Iterable[State], status: str) -> list[State]:
    """Set `$?` in the states that go on."""
    return [state._replace(status=status, pipe_status=()) if state.flow == "on" else state for state in states]


def resumed(states: Iterable[State], flow: str) -> list[State]:
    """Let the states go on that had stopped for this `break`, `continue` or `return`."""
    return [state._replace(flow="on") if state.flow == flow else state for state in states]


def is_known(text: str) -> bool:
    """Whether an expanded word is what the shell would have, with no unknown variable or output left in it."""
    return "$" not in text


def expand(word: Word, state: State) -> str:
    """Return a word's text. What is not known stays as it was written."""
    if len(word) == 1 and isinstance(word[0], str):
        return word[0]
    return "".join(_text(part, state) for part in word)[:MAX_WORD_CHARS]


def expand_all(words: Iterable[Word], state: State) -> tuple[str, ...]:
    """Return the arguments that some words become."""
    fields: list[str] = []
    for word in words:
        part = word[0]
        if len(word) > 1 or not isinstance(part, Variable):
            fields.append(expand(word, state))
        elif part.name == "@":
            fields += ["$@"] if state.arguments is None else state.arguments
        else:
            fields += [_text(part, state)] if part.quoted or not part.name else _text(part, state).split()
        if len(fields) > _MAX_ARGUMENTS:  # Functions that pass on `$@ $@` multiply them.
            raise UnsupportedError
    return tuple(fields)


def _text(part: Part, state: State) -> str:
    if isinstance(part, str):
        return part
    if isinstance(part, Substitution):
        # Agents pass a commit's message as "$(cat <<EOF ...)".
        body = part.body
        if isinstance(body, Simple) and body.words == [("cat",)] and body.redirections.fed:
            return expand(body.redirections.fed, state).rstrip("\n")
        return UNKNOWN_OUTPUT
    value = state.value(part.name) if part.name else None
    return part.source if value is None else value.replace("\0", " ").strip() if part.name == "@" else value
