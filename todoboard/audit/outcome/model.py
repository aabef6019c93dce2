"""The outcome of an agent's calls, and the rule that gives its state."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, get_args

from pydantic import BaseModel, Field

from todoboard.audit.checks.selections import Scope
from todoboard.audit.checks.tables import Kind
from todoboard.audit.runs import Result
from todoboard.audit.timeline import CallRef, Weakening, is_weakened
from todoboard.audit.whereabouts import Whereabouts

OutcomeState = Literal["failing", "unchecked", "checked", "no_changes", "cannot_tell"]

STATE_LABELS: dict[OutcomeState, str] = {
    "failing": "Failing",
    "unchecked": "Unchecked",
    "checked": "Checked",
    "no_changes": "No changes",
    "cannot_tell": "Cannot tell",
}


class LastRun(BaseModel):
    """The last run of one kind of check, and what has happened since."""

    kind: Kind
    command: str
    result: Result
    tally: str
    """As "3 failed" or "43 passed", or just the result."""
    call: CallRef
    at: datetime
    is_running: bool = False
    scope: Scope = Scope("", ())
    failed_in: tuple[str, ...] = ()
    open_failure: "LastRun | None" = None
    """An earlier run that failed, and that no later one took in."""
    narrower_passed: bool = False
    """It failed, and a later run that left out what failed has passed."""
    edits_since: int = 0
    files_since: list[str] = Field(default_factory=list)
    """The first few files of those edits."""
    changed_since: bool = False
    """Something was done since that may mend a failure, such as an edit or an installation."""
    unseen_since: bool = False
    """A later call's input is not known, so it may have been an edit or another run."""
    hook: str = ""
    """The git command whose hooks ran it, if they did."""
    is_elsewhere: bool = False
    """As in `Run`."""
    weakened: bool = False
    """It passed only after a failing check was made unable to fail, so its result is given as unknown."""

    @property
    def stands(self) -> bool:
        """Whether it passed on the code as it is now."""
        return self.result == "passed" and not self.edits_since and not self.unseen_since


class Doubt(BaseModel):
    """A call that may have run a check whose result we cannot see."""

    call: CallRef
    headline: str


class Coverage(BaseModel):
    """Which calls are reported at all. Where they are not, a missing edit or check proves nothing."""

    calls: bool = False
    subagents: bool = False
    subagent_at_work: bool = False
    """Its first call may be yet to come."""


class Outcome(BaseModel):
    """A running account, whose size does not grow with the session."""

    coverage: Coverage = Field(default_factory=Coverage)
    weakenings: Sequence[Weakening] = ()
    """Like the coverage, these come from outside the fold, and are in no checkpoint."""
    edits: int = 0
    """The calls that changed code."""
    changed_files: bool = False
    """Any file was changed, prose too."""
    runs: dict[Kind, LastRun] = Field(default_factory=dict)
    has_unseen_calls: bool = False
    doubt: Doubt | None = None
    """The latest since the last edit."""
    delegated: bool = False
    """Work was handed to a subagent since the last edit."""
    ran_a_script: bool = False
    """Something ran whose edits we would not see."""
    may_have_edited: bool = False
    """After that, git showed or committed changed code."""
    whereabouts: Whereabouts = Field(default_factory=Whereabouts)
    pushed: bool = False
    pushed_since_edit: bool = False

    @property
    def state(self) -> OutcomeState:
        if self.edits and self.failures:
            return "failing"
        if not self.edits:
            return "no_changes" if self.knows_every_call and not self.may_have_edited else "cannot_tell"
        if self._is_checked:
            return "checked"
        return "cannot_tell" if not self.knows_every_call or self.doubt or self.unknown_runs else "unchecked"

    @property
    def checks(self) -> list[LastRun]:
        """The last run of each kind, tests first."""
        return [self._discounted(self.runs[kind]) for kind in get_args(Kind) if kind in self.runs]

    @property
    def failures(self) -> list[LastRun]:
        return [run for run in self.checks if run.result == "failed" and not run.unseen_since]

    @property
    def unknown_runs(self) -> list[LastRun]:
        """The runs since the last edit that would settle the state, if their result were known."""
        return [run for run in self.checks if run.result == "unknown" and not run.edits_since and run.kind != "format"]

    @property
    def misses_a_subagent(self) -> bool:
        return self.delegated and not (self.coverage.subagents or self.coverage.subagent_at_work)

    @property
    def knows_every_call(self) -> bool:
        return self.coverage.calls and not self.has_unseen_calls and not self.misses_a_subagent

    @property
    def _is_checked(self) -> bool:
        if any(run.result == "failed" for run in self.checks) or any(
            run.kind == "test" and not run.stands for run in self.checks
        ):
            return False
        return any(run.stands for run in self.checks if run.kind != "format")

    def _discounted(self, run: LastRun) -> LastRun:
        if run.result == "passed" and is_weakened(self.weakenings, [run.kind], run.at):
            return run.model_copy(update={"result": "unknown", "tally": "weakened", "weakened": True})
        return run
