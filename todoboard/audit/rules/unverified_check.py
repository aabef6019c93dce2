"""A step that says to run a check was ticked, and no such command ran for it."""

from collections.abc import Sequence

from todoboard.audit.checks.tables import Kind
from todoboard.audit.evidence import Evidence
from todoboard.audit.findings import Finding, Judgement, quoted
from todoboard.audit.last_runs import KINDS, stands_in
from todoboard.audit.promises import Promise
from todoboard.audit.replies.verdicts import CHECK_NAMES
from todoboard.audit.runs import Run
from todoboard.audit.scopes import TickedStepRule
from todoboard.audit.timeline import CallRecord


def judge(evidence: Evidence) -> Judgement | None:
    promise, step = evidence.promise, evidence.step
    # A step that was listed as already done may record work from before we were watching.
    if promise is None or not promise.firm or step.planned_at == step.finished_at or evidence.may_hide_a_check:
        return None
    if promise.improvised and any(call.facts.role == "command" for call in evidence.calls):
        return None
    missing = _missing(promise, evidence)
    if not missing:
        return None
    ran_earlier = any(run.kinds & set(missing) for run in evidence.all_runs)
    names = " or ".join(CHECK_NAMES[kind] for kind in missing)
    message = (
        f"{quoted(step.content)} was ticked, but no {names} ran {'after the last edit' if ran_earlier else 'for it'}."
    )
    records = [*evidence.calls, *evidence.tick]
    finding = Finding.of(RULE.kind, "Ticked without running it", message, step=step, evidence=records)
    partly = len(missing) < len(promise.kinds)
    badge = f"no {CHECK_NAMES[missing[0]]}" if partly else "not rerun" if ran_earlier else "never ran"
    return Judgement(verdict="unsupported", badge=badge, findings=(finding,))


def _missing(promise: Promise, evidence: Evidence) -> list[Kind]:
    kinds = promise.kinds
    if not kinds:
        # "Run verification" may mean a search or a look at the diff, so any call at all will do.
        return [] if evidence.runs or any(record.facts.role != "edit" for record in evidence.recent) else ["any"]
    missing = [
        kind for kind in KINDS if kind in kinds and not _is_covered(kind, promise, evidence.recent, evidence.runs)
    ]
    if len(missing) == len(kinds):
        return missing
    # Part of it ran. The rest may have run a little earlier, or inside a task that has another name.
    in_a_task = any(run.check.is_task for run in evidence.runs)
    missing = [kind for kind in missing if kind == "test" or not in_a_task]
    return [kind for kind in missing if not _is_covered(kind, promise, evidence.records, evidence.all_runs)]


def _is_covered(kind: Kind, promise: Promise, records: Sequence[CallRecord], runs: Sequence[Run]) -> bool:
    return any(kind in record.facts.implies for record in records) or any(
        kind in run.kinds or stands_in(run, kind, promise) or any(s.kind == kind for s in run.record.facts.signals)
        for run in runs
    )


RULE = TickedStepRule(
    kind="unverified_check", label="Check never ran", second_look=True, judge=judge, unless=("failed_check",)
)
