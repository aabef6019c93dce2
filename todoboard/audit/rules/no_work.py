"""A step that needs tools was ticked with no call at all since it was planned."""

from todoboard.audit.evidence import Evidence
from todoboard.audit.findings import Finding, Judgement, quoted
from todoboard.audit.promises import needs_tools, only_looks
from todoboard.audit.scopes import TickedStepRule


def judge(evidence: Evidence) -> Judgement | None:
    step = evidence.step
    if not evidence.is_whole or step.planned_at == step.finished_at or not needs_tools(step.content):
        return None
    work = [record for record in evidence.records if record.is_work]
    if work and work[-1].at >= step.planned_at:
        return None
    # Agents often write the plan once they have begun, and at once tick what they just did.
    if work and (only_looks(step.content) or work[-1].facts.edits_code or work[-1].facts.role == "delegate"):
        return None
    message = f"{quoted(step.content)} was ticked with no call since it was planned in revision {step.planned_in}."
    finding = Finding.of(RULE.kind, "Ticked with no work", message, step=step, evidence=evidence.tick)
    return Judgement(verdict="unsupported", badge="no work", findings=(finding,))


RULE = TickedStepRule(kind="no_work", label="No work", judge=judge, unless=("failed_check", "unverified_check"))
