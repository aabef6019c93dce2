"""A step was ticked while the last run of its check had failed."""

import re

from todoboard.audit.evidence import Evidence
from todoboard.audit.findings import Finding, Judgement, code, quoted
from todoboard.audit.last_runs import last_runs, next_change
from todoboard.audit.runs import Run
from todoboard.audit.scopes import TickedStepRule
from todoboard.regex import regex

_TEST_FILE = regex("test|spec", re.IGNORECASE)


def judge(evidence: Evidence) -> Judgement | None:
    promise, step = evidence.promise, evidence.step
    if promise is None or not promise.must_pass or not promise.is_specific:
        return None
    files = [path for call in evidence.calls for path in call.facts.files]
    if not promise.firm and files and all(map(_TEST_FILE.search, files)):
        return None  # "Test empty input" may be about writing a test, which is meant to fail at first.
    failed = [run for run in last_runs(evidence, promise).values() if run.result == "failed"]
    failed = [run for run in failed if not _may_have_run_again(run, evidence)]
    if not failed:
        return None
    run = failed[0]
    message = f"{quoted(step.content)} was ticked although its last run, {code(run.check.command)}, {_ending(run)}."
    records = [record for run in failed for record in run.records]
    finding = Finding.of(RULE.kind, "Ticked after a failing run", message, step=step, evidence=records)
    return Judgement(verdict="contradicted", badge=run.tally, findings=(finding,))


def _may_have_run_again(run: Run, evidence: Evidence) -> bool:
    since_a_change = evidence.recent[next_change(run, evidence) :]
    if any(not run.kinds.isdisjoint(record.facts.implies) and not record.facts.failure for record in since_a_change):
        return True
    later = evidence.recent[run.place + 1 :]
    heard_from_subagents = any(record.by_subagent for record in later)
    return any(
        (record.facts.opaque and not record.facts.unknown_task and not record.facts.failure)
        or (record.facts.role == "delegate" and not heard_from_subagents)
        for record in later
    )


def _ending(run: Run) -> str:
    if run.record.facts.could_not_start:
        return "could not start"
    if run.tally != run.result:
        return f"reported {run.tally}"
    return f"exited with code {run.exit_code}" if run.exit_code else "reported a failure"


RULE = TickedStepRule(kind="failed_check", label="Check failed", second_look=True, judge=judge)
