"""The programs that a script starts: which ones it comes to, and how each of them may end."""

from collections.abc import Callable, Sequence

from todoboard.audit.shell import builtins, launching
from todoboard.audit.shell.nodes import Simple, UnsupportedError
from todoboard.audit.shell.places import Place
from todoboard.audit.shell.printing import Output
from todoboard.audit.shell.script import Command
from todoboard.audit.shell.states import NONZERO, State, expand, expand_all

_MAX_COMMANDS = 300
_NEVER_FAIL = frozenset({"echo", "printf", "pwd", "date", "sleep", "popd"})
# These say so by name when they fail, and hardly ever do.
_COMPLAIN = frozenset({"cd", "pushd", "source", ".", "mkdir", "cat", "tail", "tee", "touch", "rm", "cp", "mv", "wc"})


def command_of(node: Simple, state: State, place: Place) -> Command:
    """A simple command, with its words expanded."""
    return Command(
        words=expand_all(node.words, state) or (":",),
        writes=(*place.writes, *(expand(word, state) for word in node.redirections.writes)),
        fed=expand(node.redirections.fed, state) if node.redirections.fed else "",
        folder=state.value("cd") or "",
        filtered=place.filtered,
        muted=place.muted or bool(node.redirections.writes),
    )


class Programs:
    """The commands that any way through a script has come to."""

    def __init__(self, output: Output, is_watched: Callable[[Sequence[str]], bool]) -> None:
        self.commands: dict[object, Command] = {}
        self.watched = 0
        """The bits of the commands whose outcomes must be kept apart."""
        self._output = output
        self._is_watched = is_watched

    def run(self, node: Simple, state: State, command: Command, place: Place, *, is_exact: bool) -> list[State]:
        """The states in which a program may end. What it echoes is followed only while the ways are kept apart."""
        command = self._registered(node, command, place)
        program = command.words[0]
        if program in {"echo", "printf"}:
            is_direct = not (place.hides_output or place.repeats or node.redirections.hides_output)
            line = self._output.heard(command.words, is_direct=is_direct, is_last=node.is_last and not place.path)
            if line and is_exact:
                state = state._replace(printed=(*state.printed, line))
            if "-v" in command.words[1:2]:
                state = state.forgetting(command.words[2:3])
        hides_errors = place.hides_errors or node.redirections.hides_errors
        is_sure = program in _COMPLAIN and not hides_errors and not self._output.complains_of(program)
        passed, failed = _after(command, state, "0"), _after(command, state, NONZERO)
        if program in {"cd", "pushd", "popd"}:
            passed = builtins.in_folder(passed, command.words[1:])
        if is_sure or program in _NEVER_FAIL:
            return [passed]
        if launching.is_detached(command.words):
            return [*builtins.either(passed), *builtins.either(failed)]
        return [passed, failed]

    def note(self, node: Simple, state: State, command: Command, place: Place, status: str) -> State:
        """Count a builtin or an assignment among the commands if it writes to a file."""
        return _after(self._registered(node, command, place), state, status) if node.redirections.writes else state

    def _registered(self, node: Simple, command: Command, place: Place) -> Command:
        """The one `Command` for all the ways that come to this place with these words."""
        known = self.commands.setdefault((node, place.path, command.words, command.writes), command)
        if known is command:
            if len(self.commands) > _MAX_COMMANDS:
                raise UnsupportedError
            command.bit = 1 << len(self.commands)
            if self._is_watched(command.words):
                self.watched |= command.bit
        return known


def _after(command: Command, state: State, status: str) -> State:
    _, flow, errexit, pipefail, _, variables, printed, passed, failed, ran = state
    passed, failed = (passed | command.bit, failed) if status == "0" else (passed, failed | command.bit)
    return State(status, flow, errexit, pipefail, (status,), variables, printed, passed, failed, ran | command.bit)
