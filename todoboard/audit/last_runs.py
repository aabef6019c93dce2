"""Where each check that a step names stood when the step was ticked."""

from collections.abc import Sequence
from dataclasses import replace

from todoboard.audit.checks import selections
from todoboard.audit.checks.tables import Kind
from todoboard.audit.evidence import Evidence
from todoboard.audit.promises import Promise
from todoboard.audit.runs import Run

KINDS: tuple[Kind, ...] = ("test", "lint", "types", "build", "format", "any")

# People use these words loosely, and one check often does another's work: compiled tests are a build too.
STANDS_IN_FOR: dict[Kind, frozenset[Kind]] = {
    "test": frozenset({"any"}),
    "lint": frozenset({"any", "types", "format"}),
    "types": frozenset({"any", "build", "lint"}),
    "build": frozenset({"any", "test", "types"}),
    "format": frozenset({"any", "lint"}),
    "any": frozenset(KINDS),
}


def last_runs(evidence: Evidence, promise: Promise) -> dict[Kind, Run]:
    """The run that has the last word on each kind that the step names, or on every kind if it names none."""
    runs = [run for run in evidence.runs if _is_relevant(run, promise, evidence)]
    if not promise.kinds:
        runs = _without_false_starts(runs)
    standing = {}
    for kind in [kind for kind in KINDS if kind in promise.kinds] or KINDS:
        if run := _last_word([run for run in runs if kind in run.kinds], evidence):
            standing[kind] = _successor(run, kind, runs, evidence, promise) or run
        elif len(promise.kinds) > 1 and (run := _last_word([run for run in runs if run.kinds == {"any"}], evidence)):
            standing[kind] = run
    return standing


def stands_in(run: Run, kind: Kind, promise: Promise) -> bool:
    """A step that names its tool is not loosely worded, so only a task, which may run that tool, can stand in."""
    tools = [tool for of_kind, tool in promise.tools if of_kind == kind]
    is_loose = not tools or run.check.is_task or "any" in run.kinds or any(tool in run.check.command for tool in tools)
    return is_loose and bool(run.kinds & STANDS_IN_FOR[kind])


def edits_after(run: Run, evidence: Evidence) -> list[int]:
    """The places, among the recent calls, of later edits to code."""
    first = run.place if run.check.edited_after else run.place + 1
    return [at for at, record in enumerate(evidence.recent) if at >= first and record.facts.edits_code]


def next_change(run: Run, evidence: Evidence) -> int:
    """The place of the first later call that may have mended a failure, or else the end of the recent calls."""
    changes = (at for at, record in enumerate(evidence.recent) if at > run.place and record.facts.changes_state)
    return next(changes, len(evidence.recent))


def _is_relevant(run: Run, promise: Promise, evidence: Evidence) -> bool:
    suites = selections.suites_in(run.check.command)
    if promise.command not in run.check.command.lower():
        return False
    if promise.suites and suites and promise.suites.isdisjoint(suites):
        return False
    # A loose wording may mean a test by hand, so only a run that was made for this very step speaks for it.
    return promise.firm or run.record in evidence.calls


def _without_false_starts(runs: Sequence[Run]) -> list[Run]:
    """A mistyped command counts only if nothing else was tried."""
    return [run for run in runs if not run.record.facts.could_not_start] or list(runs)


def _last_word(runs: Sequence[Run], evidence: Evidence) -> Run | None:
    telling = _without_false_starts(runs)
    # A subagent may be at work on something else, so its failure does not overrule the agent's own run.
    if any(not run.record.by_subagent for run in telling):
        telling = [run for run in telling if not (run.record.by_subagent and run.result == "failed")]
    if telling and telling[-1].result == "passed":
        return _after_other_failures(telling, evidence)
    for run in reversed(telling):
        if run.result != "unknown":
            # A rerun that only picks lines out of the same failure does not undo it.
            between = evidence.recent[run.place + 1 : telling[-1].place + 1]
            repeats = run.check.command == telling[-1].check.command and telling[-1].check.filtered
            unchanged = not any(record.facts.changes_state for record in between)
            return run if repeats and unchanged else telling[-1]
    return telling[-1] if telling else None


def _after_other_failures(runs: Sequence[Run], evidence: Evidence) -> Run:
    """The last run passed. That says nothing of an earlier failure in a part that no later run took in."""
    last = runs[-1]
    for at, run in reversed(list(enumerate(runs))):
        if run.result == "failed" and not any(later.covers(run) for later in runs[at + 1 :]):
            # A few tests that pass on their own may be the flaky ones, or all that the step is about.
            is_elsewhere = selections.are_apart(last.check.scope, run.check.scope)
            is_unchanged = not run.check.edited_after and next_change(run, evidence) > last.place
            return run if is_elsewhere and is_unchanged else replace(last, result="unknown", signal=None)
    return last


def _successor(run: Run, kind: Kind, runs: Sequence[Run], evidence: Evidence, promise: Promise) -> Run | None:
    """A later run of a wider check, once something has been changed, overrules a failure."""
    if run.result != "failed":
        return None
    changed_at = next_change(run, evidence)
    later = [
        other
        for other in runs
        if other.place >= changed_at
        and other.kinds != {"format"}
        and (stands_in(other, kind, promise) or (not promise.kinds and "test" in other.kinds))
    ]
    return later[-1] if later and later[-1].result != "failed" else None
