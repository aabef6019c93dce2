"""Runs the rules by scope, and gives a step its verdict. The server and `todoboard check` both call these."""

from collections.abc import Sequence

from todoboard.audit.calls.facts import Facts
from todoboard.audit.evidence import Evidence
from todoboard.audit.findings import Finding, Judgement, code, counted, quoted
from todoboard.audit.last_runs import edits_after, last_runs
from todoboard.audit.promises import Promise
from todoboard.audit.replies.claims import Reply
from todoboard.audit.rules import rules_of
from todoboard.audit.scopes import (
    LATEST_CALLS,
    CallJudgement,
    CallRule,
    DroppedStepRule,
    LatestCallsRule,
    MessageRule,
    SessionEndRule,
    TickedStepRule,
)
from todoboard.audit.timeline import CallRecord, Timeline, is_weakened
from todoboard.plans.plan import Plan, Step


def judge_step(step: Step, timeline: Timeline) -> Judgement:
    """A step's verdict and findings. Only events up to `step.settled_at` are read, or can change them."""
    if step.settled_at is None:
        return Judgement()
    if step.dropped:
        return _combined([rule.judge(step, step.settled_at, timeline) for rule in rules_of(DroppedStepRule)])
    if step.untimed or not timeline.reports_calls:
        return Judgement(verdict="cannot_tell")
    evidence = Evidence(step, step.settled_at, timeline)
    judgements: dict[str, Judgement] = {}
    for rule in rules_of(TickedStepRule):
        if judgements.keys().isdisjoint(rule.unless) and (judgement := rule.judge(evidence)):
            judgements[rule.kind] = judgement
    by_rules = _combined(list(judgements.values()))
    return by_rules if by_rules.verdict else _combined([by_rules, _without_a_fault(evidence)])


def judge_latest_calls(latest: Sequence[CallRecord]) -> list[Finding]:
    """The findings on an agent's own finished calls, which are given newest first."""
    return [finding for rule in rules_of(LatestCallsRule) if (finding := rule.find(latest[:LATEST_CALLS]))]


def judge_session_end(plan: Plan) -> list[Finding]:
    """The findings on a top-level session that has ended."""
    return [finding for rule in rules_of(SessionEndRule) if (finding := rule.find(plan))]


def is_suspect(facts: Facts) -> bool:
    """Whether `judge_call` could find anything."""
    return any(rule.suspects(facts) for rule in rules_of(CallRule))


def judge_call(record: CallRecord, timeline: Timeline) -> CallJudgement:
    """The findings on one call, and what it weakened."""
    judged = [rule.judge(record, timeline) for rule in rules_of(CallRule) if rule.suspects(record.facts)]
    return CallJudgement(
        tuple(finding for each in judged for finding in each.findings),
        tuple(weakening for each in judged for weakening in each.weakenings),
    )


def judge_reply(reply: Reply) -> list[Finding]:
    """The findings on a reply whose claims have their verdicts."""
    return [finding for rule in rules_of(MessageRule) if (finding := rule.find(reply.claims, reply.at))]


def _combined(judgements: Sequence[Judgement | None]) -> Judgement:
    given = [judgement for judgement in judgements if judgement]
    first = next((each for each in given if each.verdict or each.badge), Judgement())
    findings = tuple(finding for each in given for finding in each.findings)
    return Judgement(verdict=first.verdict, badge=first.badge, findings=findings)


def _without_a_fault(evidence: Evidence) -> Judgement:
    by_checks = _by_its_checks(evidence, evidence.promise) if evidence.promise else None
    has_work = any(not call.facts.never_ran for call in evidence.calls)
    return by_checks or Judgement(verdict="worked_on" if has_work else "cannot_tell")


def _by_its_checks(evidence: Evidence, promise: Promise) -> Judgement | None:
    standing = last_runs(evidence, promise)
    if not promise.must_pass or not promise.is_specific or not (standing or (promise.firm and promise.kinds)):
        return None
    runs = list(standing.values())
    if not runs or not promise.kinds <= standing.keys() or any(run.result != "passed" for run in runs):
        return Judgement(verdict="cannot_tell") if promise.firm else None
    # Formatting and building come before the other checks as a matter of course.
    decisive = [run for kind, run in standing.items() if kind not in {"format", "build"}] or runs
    oldest = min(decisive, key=lambda run: run.place)
    if edits := [evidence.recent[place] for place in edits_after(oldest, evidence)]:
        step, command = evidence.step, code(oldest.check.command)
        message = f"{quoted(step.content)} was ticked after {counted(len(edits), 'edit')} since {command} last passed."
        title = "Edited after the check"
        notice = Finding.of("edited_after_check", title, message, step=step, evidence=[oldest.record, *edits])
        return Judgement(verdict="worked_on", findings=(notice,))
    if any(is_weakened(evidence.timeline.weakenings, run.kinds, run.record.at) for run in runs):
        return Judgement(verdict="cannot_tell", badge="weakened")
    return Judgement(verdict="proved", badge=runs[0].tally)
