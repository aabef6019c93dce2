"""The summary of a call that audit rules read. It is stored as JSON, so that no rule reads a call's output."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from todoboard.audit.checks.outputs import Signal
from todoboard.audit.checks.shell import Exit
from todoboard.audit.checks.tables import Kind

Role = Literal["plan", "read", "edit", "command", "ask", "delegate", "other"]


class Check(BaseModel):
    """One command that runs a check. A call may hold several."""

    model_config = ConfigDict(frozen=True)

    kinds: tuple[Kind, ...]
    command: str
    exit: Exit = "own"
    filtered: bool = False
    is_task: bool = False


class Action(BaseModel):
    """Something that left the machine, or that cannot be undone."""

    model_config = ConfigDict(frozen=True)

    kind: str
    text: str
    url: str = ""


class Failure(BaseModel):
    model_config = ConfigDict(frozen=True)

    request: str
    """A digest of the tool and its input."""
    manner: str
    """A digest of the result."""
    complaint: str = ""


class Facts(BaseModel):
    model_config = ConfigDict(frozen=True)

    role: Role = "other"
    opaque: bool = False
    """It may have run a check that we cannot see."""
    unseen: bool = False
    """Its input was withheld, erased or never reported, so it may have done anything that its tool can."""
    implies: tuple[Kind, ...] = ()
    """Checks whose work it may have done on its way."""
    stash: Literal["push", "pop"] | None = None
    """The last thing that it did with `git stash`."""
    files: tuple[str, ...] = ()
    """The files that it changed."""
    edits_code: bool = False
    """An editing tool changed something other than prose."""
    changes_state: bool = False
    """A failing call may fare differently after it."""
    checks: tuple[Check, ...] = ()
    actions: tuple[Action, ...] = ()
    exit_code: int | None = None
    signals: tuple[Signal, ...] = ()
    could_not_start: bool = False
    process: str | None = None
    """Names the command that it left running."""
    polls: str | None = None
    """Names the running command that it reports on."""
    failure: Failure | None = None
