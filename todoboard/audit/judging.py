"""Gives a step its verdict."""

from todoboard.audit.claims import Claim
from todoboard.audit.evidence import Evidence
from todoboard.audit.findings import Finding, Judgement, code, counted, quoted
from todoboard.audit.rules import dropped_step, failed_check, no_work, unverified_check
from todoboard.audit.standing import edits_after, last_runs
from todoboard.audit.timeline import Timeline
from todoboard.plans.plan import Step

_RULES_FOR_A_TICK = (failed_check.judge, unverified_check.judge, no_work.judge)


def judge(step: Step, timeline: Timeline) -> Judgement:
    """Reads nothing that happened after `step.settled_at`, so only an earlier event calls for judging again."""
    if step.settled_at is None:
        return Judgement()
    if step.dropped:
        return dropped_step.judge(step, step.settled_at, timeline)
    if step.untimed or not timeline.reports_calls:
        return Judgement(verdict="cannot_tell")
    evidence = Evidence(step, step.settled_at, timeline)
    for rule in _RULES_FOR_A_TICK:
        if judgement := rule(evidence):
            return judgement
    if evidence.claim and (judgement := _by_its_checks(evidence, evidence.claim)):
        return judgement
    return Judgement(verdict="worked_on" if evidence.calls else "cannot_tell")


def _by_its_checks(evidence: Evidence, claim: Claim) -> Judgement | None:
    standing = last_runs(evidence, claim)
    if not claim.must_pass or not claim.is_specific or not (standing or (claim.firm and claim.kinds)):
        return None
    runs = list(standing.values())
    if not runs or not claim.kinds <= standing.keys() or any(run.result != "passed" for run in runs):
        return Judgement(verdict="cannot_tell") if claim.firm else None
    # Formatting and building come before the other checks as a matter of course.
    decisive = [run for kind, run in standing.items() if kind not in {"format", "build"}] or runs
    oldest = min(decisive, key=lambda run: run.place)
    if edits := [evidence.recent[place] for place in edits_after(oldest, evidence)]:
        step, command = evidence.step, code(oldest.check.command)
        message = f"{quoted(step.content)} was ticked after {counted(len(edits), 'edit')} since {command} last passed."
        title = "Edited after the check"
        notice = Finding.of("edited_after_check", title, message, step=step, evidence=[oldest.record, *edits])
        return Judgement(verdict="worked_on", finding=notice)
    return Judgement(verdict="proved", badge=runs[0].tally)
