"""The outcome at the moment of a commit, which may lie in the middle of a call's script."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from todoboard.audit.calls.commits import has_subject
from todoboard.audit.calls.facts import CommitPoint
from todoboard.audit.changes.commits import Commit
from todoboard.audit.outcome.fold import resumed, with_calls
from todoboard.audit.outcome.model import Coverage, Outcome
from todoboard.audit.runs import Run, runs_in
from todoboard.audit.timeline import CallRecord, CallRef, Weakening


def outcome_at_commit(
    commit: Commit, before: Outcome, records: Sequence[CallRecord], coverage: Coverage, weakenings: Sequence[Weakening]
) -> Outcome | None:
    """Return the outcome when a commit was made, or None if that depends on an order that is not known.

    `before` is a checkpoint from before the commit's call, and `records` go on from there to that call's end.
    """
    place = _place_of(CallRef(commit.agent, commit.call_id), records)
    if place is None:
        return resumed(before, records, coverage, weakenings)
    before = before.model_copy(update={"coverage": coverage, "weakenings": tuple(weakenings)})
    runs = runs_in(records, whereabouts=before.whereabouts.model_copy(deep=True))
    so_far = {record.ref for record in records[: place + 1] if record.facts.checks}
    if any(run.place > place and any(record.ref in so_far for record in run.records) for run in runs):
        return None  # A Codex script reports the results of its parts together.
    points = _points_of(commit, records[place].facts.commits)
    outcomes = [_up_to(point, before, records[: place + 1], runs) for point in points]
    return outcomes[-1] if len({outcome.state for outcome in outcomes}) == 1 else None


def _place_of(call: CallRef, records: Sequence[CallRecord]) -> int | None:
    """Where the committing script is. The call that showed the commit may be a later poll of it."""
    polled = next((record.facts.polls for record in records if record.ref == call), None)
    for place, record in reversed(list(enumerate(records))):
        if record.facts.commits and (record.ref == call or (polled and record.facts.process == polled)):
            return place
    return None


def _points_of(commit: Commit, points: Sequence[CommitPoint]) -> Sequence[CommitPoint]:
    named = [point for point in points if has_subject(point.subject, commit.subject)]
    return named or [point for point in points if not (point.subject and commit.subject)] or points


def _up_to(point: CommitPoint, before: Outcome, records: Sequence[CallRecord], runs: Sequence[Run]) -> Outcome:
    *earlier, call = records
    cut = replace(call, facts=call.facts.model_copy(update={"edits_code": point.edits_code, "opaque": point.opaque}))
    own = _runs_before(point, [run for run in runs if run.place == len(earlier)])
    counted = [*(run for run in runs if run.place < len(earlier)), *own]
    return with_calls(before.model_copy(deep=True), [*earlier, cut], counted)


def _runs_before(point: CommitPoint, runs: Sequence[Run]) -> Iterator[Run]:
    for run in runs:
        if not run.record.facts.checks:  # Only the output shows it, so it is a hook's or a script's.
            yield replace(run, result="unknown", signal=None) if point.opaque_after else run
        elif run.column < point.checks:
            yield replace(run, check=run.check.model_copy(update={"edited_after": run.column < point.stale_checks}))
