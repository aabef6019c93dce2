"""The commands of a shell call, with what its exit code and output say of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from todoboard.audit.calls import arguments, results
from todoboard.audit.checks.commands import Purpose, purpose_of
from todoboard.audit.checks.tables import Tables, built_in_tables
from todoboard.audit.shell.script import Command
from todoboard.audit.shell.states import State
from todoboard.audit.shell.tracing import trace
from todoboard.events.calls import Call
from todoboard.events.cleaning import is_cut


@dataclass(frozen=True, slots=True)
class ShellCall:
    """A shell call's commands, each with its purpose, and the ways in which its script can end."""

    commands: Sequence[Command]
    purposes: Sequence[Purpose]
    endings: Sequence[State]
    """Empty if the script could not be followed."""


def commands_of(call: Call) -> Sequence[Command]:
    """Return the simple commands of a shell call, in order. Those that the script cannot reach are left out."""
    return shell_call(call, built_in_tables()).commands if arguments.family_of(call) == "shell" else ()


def shell_call(call: Call, tables: Tables) -> ShellCall:
    """Follow a shell call's script. Several readers ask in turn, so the last few answers are kept."""
    return _followed(arguments.command_of(call) or "", call.output, results.final_code(call), tables)


@lru_cache(maxsize=4)
def _followed(text: str, output: str, code: int | None, tables: Tables) -> ShellCall:
    purposes: dict[Sequence[str], Purpose] = {}

    def purpose(words: Sequence[str]) -> Purpose:
        if words not in purposes:
            purposes[words] = purpose_of(words, tables)
        return purposes[words]

    script = trace(text, output, lambda words: bool(purpose(words).kinds))
    endings = () if is_cut(text) else script.endings
    # With no exit code it may be running still, or have been stopped anywhere.
    possible = [ending for ending in endings if code is not None and ending.ok == (code == 0)]
    for command in script.commands if possible else ():
        letters = {command.letter_in(ending) for ending in possible}
        always_ran = all(ending.surely_ran & command.bit for ending in possible)
        command.ran = True if always_ran else False if letters == {"-"} else None
        may_have_passed = any(ending.may_have_passed & command.bit for ending in possible)
        command.succeeded = True if letters == {"p"} else None if may_have_passed else False
    return ShellCall(script.commands, [purpose(command.words) for command in script.commands], endings)
