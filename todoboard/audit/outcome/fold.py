"""Folds calls into an outcome, one stretch of calls at a time.

A run's result may stand in later calls than its own, so a stretch ends only where no run is awaiting one. The server
stores the outcome at the end of each stretch, and so reads only the last stretch for a new call.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from todoboard.audit.calls.facts import Facts
from todoboard.audit.checks.selections import covers
from todoboard.audit.checks.tables import Kind
from todoboard.audit.outcome.model import Coverage, Doubt, LastRun, Outcome
from todoboard.audit.runs import Run, runs_in
from todoboard.audit.timeline import CallRecord, CallRef, Weakening, has_complete_feed
from todoboard.events import feeds
from todoboard.events.summary import Summary

SHORTEST_STRETCH = 8
LONGEST_STRETCH = 200
_REACH = 40
"""How many calls a stretch stays open for the result of a command that was left running."""
_FILES_NAMED = 3

# What cannot have passed unless these kinds would too. Nothing but tests speaks for tests.
_COVERS: dict[Kind, tuple[Kind, ...]] = {"any": ("lint", "types", "build", "format")}


class Stretch(NamedTuple):
    """The outcome after one more stretch of calls."""

    outcome: Outcome
    end: int
    """The position of its last call among those that were given."""
    is_closed: bool
    """Later calls begin a new stretch, so a fold may resume from here."""


def outcome_of(records: Sequence[CallRecord], coverage: Coverage, weakenings: Sequence[Weakening] = ()) -> Outcome:
    """The outcome of an agent's calls, which are given oldest first, with its subagents'."""
    return resumed(Outcome(), [record for record in records if bears_on_outcome(record.facts)], coverage, weakenings)


def outcome_at(
    records: Sequence[CallRecord], coverage: Coverage, moment: datetime, weakenings: Sequence[Weakening] = ()
) -> Outcome:
    """The outcome of the calls that had started by `moment`."""
    return outcome_of([record for record in records if record.at <= moment], coverage, weakenings)


def resumed(
    outcome: Outcome, records: Sequence[CallRecord], coverage: Coverage, weakenings: Sequence[Weakening] = ()
) -> Outcome:
    """Where `fold` ends."""
    for stretch in fold(outcome, records):
        outcome = stretch.outcome
    return outcome.model_copy(update={"coverage": coverage, "weakenings": tuple(weakenings)})


def coverage_of(summary: Summary, records: Sequence[CallRecord]) -> Coverage:
    """What these calls, and the agent's feeds, show to be reported."""
    work = [record for record in records if record.tool and record.is_work]
    has_transcript = has_complete_feed(summary) or f"message:{feeds.COMPLETE}" in summary.channels
    return Coverage(
        calls=has_transcript or bool(work),
        subagents=any(record.by_subagent for record in work),
        subagent_at_work=bool(summary.subagents_at_work) and summary.state in ("working", "waiting"),
    )


def awaited_calls(summary: Summary) -> set[CallRef]:
    """The calls that wait for a person, in the agent or its subagents. They have done nothing yet."""
    return {CallRef(wait.agent, wait.call_id) for wait in summary.waits if wait.call_id and wait.blocking}


def bears_on_outcome(facts: Facts) -> bool:
    """False for most calls, which only read or plan."""
    is_quiet = facts.role in {"plan", "read", "ask"}
    return not is_quiet or bool(facts.polls or facts.unseen or facts.opaque or facts.stash or facts.shows_changed_code)


def fold(before: Outcome, records: Sequence[CallRecord]) -> Iterator[Stretch]:
    """Continue from the end of a closed stretch. `records` all bear on the outcome, and are oldest first."""
    start, open_until = 0, 0
    for place, record in enumerate(records):
        if _awaits_later_calls(record):
            open_until = place + _REACH
        length = place + 1 - start
        is_closed = length >= LONGEST_STRETCH or (length >= SHORTEST_STRETCH and place >= open_until)
        if is_closed or place == len(records) - 1:
            before = _after(before, records[start : place + 1])
            yield Stretch(before, place, is_closed)
            start, open_until = place + 1, 0


def _awaits_later_calls(record: CallRecord) -> bool:
    facts = record.facts
    may_check = facts.checks or facts.polls or (facts.opaque and facts.role == "command")
    return facts.stash == "push" or bool(may_check and (facts.process or facts.exit_code is None))


def _after(before: Outcome, records: Sequence[CallRecord]) -> Outcome:
    outcome = before.model_copy(deep=True)
    return with_calls(outcome, records, runs_in(records, whereabouts=outcome.whereabouts))


def with_calls(outcome: Outcome, records: Sequence[CallRecord], their_runs: Sequence[Run]) -> Outcome:
    """Add calls and their runs to an outcome, in place, and return it."""
    runs = defaultdict(list)
    for run in their_runs:
        # A mistyped command says nothing of the code, and a lone poll does not say which code it ran on.
        if not run.record.facts.could_not_start and not run.record.facts.polls:
            runs[run.place].append(run)
    for place, record in enumerate(records):
        _add_changes(outcome, record)
        _doubt_refusals(outcome, record)
        for run in runs[place]:
            _add_run(outcome, run)
        if record.facts.opaque and not any(run.result != "unknown" for run in runs[place]):
            outcome.doubt = Doubt(call=record.ref, headline=record.headline or record.tool)
        if any(action.kind in {"push", "force_push"} for action in record.facts.actions):
            outcome.pushed = outcome.pushed_since_edit = True
    return outcome


def _add_changes(outcome: Outcome, record: CallRecord) -> None:
    facts = record.facts
    outcome.changed_files |= bool(facts.files)
    outcome.ran_a_script |= facts.may_write_code
    outcome.may_have_edited |= outcome.ran_a_script and facts.shows_changed_code
    outcome.has_unseen_calls |= facts.unseen
    outcome.delegated |= facts.role == "delegate" and facts.changes_state
    is_edit = facts.edits_code and bool(outcome.edits or not facts.only_merges)
    if is_edit:
        outcome.edits += 1
        outcome.doubt, outcome.delegated, outcome.pushed_since_edit = None, False, False
    for run in outcome.runs.values():
        run.changed_since |= facts.changes_state
        run.unseen_since |= facts.unseen and facts.role not in {"read", "ask"}
        if is_edit:
            run.edits_since += 1
            run.files_since = list(dict.fromkeys([*run.files_since, *facts.files]))[:_FILES_NAMED]


def _doubt_refusals(outcome: Outcome, record: CallRecord) -> None:
    """Hooks that refused, and have now let the same action through, may no longer fail."""
    use = record.facts.clues.hook
    if use and use.action and not (use.refused or use.bypass or record.facts.failure) and record.facts.exit_code == 0:
        for run in outcome.runs.values():
            if run.result == "failed" and run.hook == use.action:
                run.result = run.tally = "unknown"
                run.call, run.at, run.edits_since, run.files_since = record.ref, record.at, 0, []


def _add_run(outcome: Outcome, run: Run) -> None:
    if run.result == "passed":
        _drop_overruled_failures(outcome, run)
    if run.result != "unknown" and "any" in run.kinds:
        outcome.runs.pop("any", None)
    for kind in run.kinds - {"any"} or run.kinds:
        last = outcome.runs.get(kind)
        failure = _open_failure(last, run)
        if last and _outlasts(last, run, failure):
            last.narrower_passed |= run.result == "passed"
        else:
            outcome.runs[kind] = _described(run, kind, failure)


def _described(run: Run, kind: Kind, open_failure: LastRun | None) -> LastRun:
    facts = run.record.facts
    hook = facts.clues.hook if facts.clues.hook and facts.clues.hook.action and not facts.checks else None
    return LastRun(
        kind=kind,
        command=f"git {hook.action} (its hooks)" if hook else run.check.command,
        hook=hook.action if hook else "",
        result=run.result,
        tally=run.tally if run.signal and run.signal.kind == kind else run.result,
        call=run.record.ref,
        at=run.record.at,
        is_running=run.result == "unknown" and facts.unfinished,
        is_elsewhere=run.is_elsewhere,
        scope=run.check.scope,
        failed_in=facts.failed_in,
        open_failure=open_failure and open_failure.model_copy(update={"open_failure": None}),
        edits_since=int(run.check.edited_after),
        files_since=list(facts.files[:_FILES_NAMED]) if run.check.edited_after else [],
        changed_since=run.check.edited_after,
    )


def _open_failure(last: LastRun | None, run: Run) -> LastRun | None:
    """The failure of this kind, if any, that the new run leaves unanswered."""
    failure = last if last is None or last.result == "failed" else last.open_failure
    if failure is None or run.result == "failed":
        return None
    return None if run.result == "passed" and covers(run.check.scope, failure.scope, failure.failed_in) else failure


def _outlasts(last: LastRun, run: Run, open_failure: LastRun | None) -> bool:
    """Until something changes, a result outlasts a rerun that shows none, and a failure one that passes elsewhere."""
    return (last.stands and run.result == "unknown") or (last is open_failure and not last.changed_since)


def _drop_overruled_failures(outcome: Outcome, passed: Run) -> None:
    """Once something has been changed, a wider check that passes overrules a narrower one that had failed."""
    covered = {*passed.record.facts.implies, *(kind for wider in passed.kinds for kind in _COVERS.get(wider, ()))}
    for kind in covered - {"test"}:
        if (last := outcome.runs.get(kind)) and last.result == "failed" and last.changed_since:
            del outcome.runs[kind]
