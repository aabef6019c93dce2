"""Bounds the work of following one script. Past a bound, the script counts as one that cannot be followed."""

from todoboard.audit.shell.grammar import MAX_BYTES
from todoboard.audit.shell.nodes import Node, Simple, UnsupportedError
from todoboard.audit.shell.script import Command
from todoboard.audit.shell.syntax import parse

_MAX_STEPS = 5_000
_PARTS_A_STEP = 50
_CHARS_A_STEP = 2_000
_MAX_SCRIPTS = 20
_MAX_INNER_BYTES = 2 * MAX_BYTES


class Budget:
    """The steps taken so far, and the inner scripts parsed."""

    def __init__(self) -> None:
        self._steps = 0
        self._scripts: dict[str, Node] = {}

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise UnsupportedError

    def spend_on(self, node: Simple, command: Command) -> None:
        """A long command costs more steps, since a loop or a function expands it again and again."""
        redirections = node.redirections
        words = (*node.words, *redirections.writes, redirections.fed, *(word for _, word in node.assignments))
        parts = sum(map(len, words)) + len(command.words)
        self.spend(parts // _PARTS_A_STEP + sum(map(len, command.words)) // _CHARS_A_STEP)

    def parse(self, script: str) -> Node:
        """Parse the script of an `eval`, a trap or another shell, once however often it runs."""
        if script not in self._scripts:
            size = sum(min(len(each), MAX_BYTES) for each in (script, *self._scripts))
            if len(self._scripts) > _MAX_SCRIPTS or size > _MAX_INNER_BYTES:
                raise UnsupportedError
            self._scripts[script] = parse(script)
        return self._scripts[script]
