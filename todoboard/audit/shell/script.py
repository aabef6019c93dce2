"""A script's commands, and the ways in which it can end."""

from collections.abc import Sequence
from dataclasses import dataclass

from todoboard.audit.shell.states import State


@dataclass(slots=True)
class Command:
    """One simple command of a script."""

    words: tuple[str, ...]
    """Without quotes. A variable whose value is not known stays as it was written."""
    writes: tuple[str, ...] = ()
    """The files that its output is redirected to."""
    fed: str = ""
    """Its here-document."""
    folder: str = ""
    """Where the script had gone with `cd`."""
    filtered: bool = False
    """Its output went through something that may have dropped the last lines."""
    muted: bool = False
    """All that it printed may be missing from the script's output."""
    ran: bool | None = None
    succeeded: bool | None = None
    """False also if it never ran. None, here as for `ran`, if the script could have ended so either way."""
    bit: int = 0
    """Stands for it in a `State`."""

    def letter_in(self, ending: State) -> str:
        """Return "p" if it passed on the way to an ending, "f" if it failed, "-" if it never ran, or else "?"."""
        passed, failed = ending.may_have_passed & self.bit, ending.may_have_failed & self.bit
        if not passed and not failed:
            return "-"
        if (passed and failed) or not ending.surely_ran & self.bit:
            return "?"
        return "p" if passed else "f"


@dataclass(frozen=True, slots=True)
class Script:
    """A script's commands in the order in which they run, without those that cannot run."""

    commands: Sequence[Command]
    endings: Sequence[State]
    """Empty for a script that could not be followed, whose commands are only what looks like one."""
