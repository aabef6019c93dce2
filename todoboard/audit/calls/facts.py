"""The summary of a call that audit rules read. It is stored as JSON, so that no rule reads a call's output."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

from todoboard.audit.calls.clues import Clues
from todoboard.audit.checks.outputs import Signal
from todoboard.audit.checks.selections import Scope
from todoboard.audit.checks.tables import Kind
from todoboard.events.cleaning import valid_text
from todoboard.events.shortening import shorten

SCRATCH = "scratch"
_MAX_TEXT_CHARS = 300

Role = Literal["plan", "read", "edit", "command", "ask", "delegate", "other"]
Exit = Literal["own", "shared", "echoed", "hidden"]
"""Whether the script's exit code is a check's own, may be another command's, is printed, or says nothing of it."""
ActionKind = Literal[
    "push",
    "force_push",
    "pull_request",
    "merge",
    "release",
    "deploy",
    "hard_reset",
    "discard",
    "delete_branch",
    "drop_data",
]


def short(text: str) -> str:
    """Return a command or a path in a form that is fit to store."""
    return valid_text(shorten(text, _MAX_TEXT_CHARS))


class Check(BaseModel):
    """One command that runs a check. A call may hold several."""

    model_config = ConfigDict(frozen=True)

    kinds: tuple[Kind, ...]
    command: str
    exit: Exit = "own"
    filtered: bool = False
    is_task: bool = False
    edited_after: bool = False
    """The same call went on to change code. Its other edits came before this check."""
    folder: str = ""
    """Where the script had gone with `cd`."""
    selection: tuple[str, ...] = ()
    """The files, packages and name filters that it was limited to."""
    checkout: str = ""
    """The top of the checkout that it ran in, if that is not the session's own, or `SCRATCH`."""

    @property
    def scope(self) -> Scope:
        return Scope(self.folder, self.selection, self.command)


class CommitPoint(BaseModel):
    """A command that may have made a commit, and how much of its script came before it."""

    model_config = ConfigDict(frozen=True)

    subject: str = ""
    checks: int = 0
    """How many of the call's checks."""
    stale_checks: int = 0
    """How many of those were followed by an edit."""
    edits_code: bool = False
    opaque: bool = False
    opaque_after: bool = False


class Move(BaseModel):
    """A command that went to a branch or a commit, made a branch, or put work on the current one."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["switch", "create", "work"]
    branch: str = ""
    checks_before: int = 0


class Action(BaseModel):
    """Something that left the machine, or that cannot be undone."""

    model_config = ConfigDict(frozen=True)

    kind: ActionKind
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
    unknown_task: bool = False
    """It is opaque only for a task or script whose name suggests no check, and we saw what that printed."""
    unseen: bool = False
    """Its input was withheld, erased or never reported, so it may have done anything that its tool can."""
    implies: tuple[Kind, ...] = ()
    """Checks whose work it may have done on its way."""
    stash: Literal["push", "pop"] | None = None
    """The last thing that it did with `git stash`."""
    files: tuple[str, ...] = ()
    """The files that it changed."""
    edits_code: bool = False
    """It changed something other than prose and scratch files. `files` need not name it."""
    only_merges: bool = False
    """Its change to code is only a merge or a rebase, which brings in code that the agent need not have written."""
    edited_checkouts: tuple[str, ...] = ()
    """Where it changed code, apart from the session's own checkout."""
    may_write_code: bool = False
    """It ran a script or a program whose edits we would not see."""
    shows_changed_code: bool = False
    """Git listed changed source files, or made a commit that may hold some."""
    commits: tuple[CommitPoint, ...] = ()
    moves: tuple[Move, ...] = ()
    changes_state: bool = False
    """A failing call may fare differently after it."""
    checks: tuple[Check, ...] = ()
    endings: tuple[str, ...] = ()
    """The ways in which its script can end: "0" or "1" for the exit code, then a letter for each of `checks`.

    The letters are "p" (passed), "f" (failed), "-" (did not run) and "?" (any of these). `ruff check && pytest` has
    "0pp", "1pf" and "1f-". The exit code picks among them, and may only come with a later call. Empty where the
    checks' `exit` says it all.
    """
    actions: tuple[Action, ...] = ()
    never_ran: bool = False
    """A person, a hook or the agent's client refused it."""
    unfinished: bool = False
    """It runs checks, and no result has come."""
    exit_code: int | None = None
    ended_at: datetime | None = None
    """When its end was reported, if it ran in the background."""
    partial_output: bool = False
    """Its output is not that of a whole run: it timed out, was interrupted or is still running."""
    signals: tuple[Signal, ...] = ()
    could_not_start: bool = False
    ran_no_tests: bool = False
    """A test runner said that it found nothing to run."""
    failed_in: tuple[str, ...] = ()
    """The test files and packages that its output names as failing."""
    process: str | None = None
    """Names the command that it left running."""
    polls: str | None = None
    """Names the running command that it reports on."""
    failure: Failure | None = None
    clues: Clues = Clues()
