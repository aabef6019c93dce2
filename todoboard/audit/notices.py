"""Quieter remarks on a plan as a whole. They alarm no one, so they are worked out when a session is read."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from todoboard.audit.findings import Finding, code, counted, quoted
from todoboard.audit.runs import runs_in
from todoboard.audit.timeline import CallRecord
from todoboard.plans.plan import FINISHED, Plan, Step

STALE_AFTER_CALLS = 75
LONG_PLAN_STEPS = 20
CHURN_STEPS = 6
_FAILED_TODO_CALLS_SHOWN = 5


def notices_on(plan: Plan, steps: Sequence[Step], records: Sequence[CallRecord]) -> list[Finding]:
    """`steps` are all that the plan ever held, and `records` are oldest first."""
    return [
        *_edited_after_check(plan, records),
        *_stale_plan(plan, records),
        *_several_active(plan),
        *_long_plan(plan),
        *_churn(steps),
        *_started_early(steps),
        *_failed_todo_calls(records),
    ]


def _edited_after_check(plan: Plan, records: Sequence[CallRecord]) -> Iterator[Finding]:
    """Editing is what agents do between checks, so this waits until the plan is finished."""
    if not plan.steps or any(step.status not in FINISHED for step in plan.todos):
        return
    runs = runs_in(records)
    if not runs or (run := runs[-1]).result != "passed":
        return
    if edits := [record for record in records[run.place + 1 :] if record.facts.edits_code]:
        message = f"The agent made {counted(len(edits), 'edit')} after its last check, {code(run.check.command)}."
        yield Finding.of("edited_after_check", "Edited after the last check", message, evidence=[run.record, *edits])


def _stale_plan(plan: Plan, records: Sequence[CallRecord]) -> Iterator[Finding]:
    own = (record for record in reversed(records) if not record.by_subagent)
    calls = sum(1 for _ in takewhile(lambda record: record.is_work, own))
    has_todo_tool = any(not record.is_work for record in records)
    if has_todo_tool and calls >= STALE_AFTER_CALLS and any(step.status not in FINISHED for step in plan.todos):
        yield Finding.of("stale_plan", "Plan not updated", f"The plan has not been touched for {calls} calls.")


def _several_active(plan: Plan) -> Iterator[Finding]:
    active = [step for step in plan.todos if step.status == "in_progress"]
    parents = {step.parent for step in active}
    if (count := sum(step.id not in parents for step in active)) > 1:
        yield Finding.of("several_active", "Several active steps", f"{count} steps are in progress at once.")


def _long_plan(plan: Plan) -> Iterator[Finding]:
    if (count := len(plan.todos)) > LONG_PLAN_STEPS:
        yield Finding.of("long_plan", "Long plan", f"The plan has {count} steps, more than {LONG_PLAN_STEPS}.")


def _churn(steps: Sequence[Step]) -> Iterator[Finding]:
    replaced = [step for step in steps if step.departure in {"absorbed", "replaced", "dropped"}]
    rewrites = len({step.departed_in for step in replaced})
    if len(replaced) >= CHURN_STEPS and rewrites > 1 and len(replaced) * 3 >= len(steps):
        message = f"{len(replaced)} of {len(steps)} steps were replaced before they were finished."
        yield Finding.of("churn", "The plan keeps changing", message)


def _started_early(steps: Sequence[Step]) -> Iterator[Finding]:
    by_id = {step.id: step for step in steps}
    for step in steps:
        began = step.started_at or (step.finished_at if step.status == "completed" else None)
        for needed in filter(None, map(by_id.get, step.depends_on)):
            settled = needed.finished_at or needed.departed_at
            if began and needed.planned_at <= began and (settled is None or settled > began):
                message = f"{quoted(step.content)} was started before {quoted(needed.content)}, which it depends on."
                yield Finding.of("started_early", "Started before its dependency", message, step=step)
                break


def _failed_todo_calls(records: Sequence[CallRecord]) -> Iterator[Finding]:
    failed = [record for record in records if record.plan_problem and not record.by_subagent]
    for record in failed[-_FAILED_TODO_CALLS_SHOWN:]:
        message = f"A call to {code(record.tool)} left the plan as it was: {quoted(record.plan_problem)}"
        yield Finding.of("todo_call_failed", "Todo call not applied", message, evidence=[record], key=record.call_id)
