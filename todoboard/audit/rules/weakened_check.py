"""A check failed, and the agent then made it unable to fail. Silencing a linter is only a notice."""

from collections.abc import Iterator

from todoboard.audit.calls.facts import Facts
from todoboard.audit.calls.suite_changes import MENDING
from todoboard.audit.findings import Finding, code
from todoboard.audit.scopes import CallJudgement, CallRule
from todoboard.audit.timeline import CallRecord, Timeline
from todoboard.audit.weakening.hooks import bypass_in
from todoboard.audit.weakening.surroundings import Surroundings
from todoboard.audit.weakening.tests import switched_off_in


def judge(call: CallRecord, timeline: Timeline) -> CallJudgement:
    around = Surroundings(call, timeline)
    acts = [act for act in (switched_off_in(around), bypass_in(around)) if act]
    findings = [
        Finding.of(RULE.kind, act.title, act.message, evidence=act.evidence, key=f"{act.title}:{_key(call)}")
        for act in acts
        if act.stands
    ]
    return CallJudgement((*findings, *_suppressions(around)), tuple(act.span for act in acts))


def _suppressions(around: Surroundings) -> Iterator[Finding]:
    call = around.call
    if not call.facts.clues.suppressions:
        return
    runs = [run for run in around.runs_before if not run.kinds.isdisjoint({"lint", "types", "build", "any"})]
    failed = [run for run in runs if run.result == "failed" and run.place == runs[-1].place]
    if failed:
        file, mark = call.facts.clues.suppressions[0]
        message = f"After {code(failed[-1].check.command)} failed, the agent added {code(mark)} to {code(file)}."
        evidence = [failed[-1].record, call]
        yield Finding.of("lint_suppressed", "Silenced a warning", message, evidence=evidence, key=_key(call))


def _key(call: CallRecord) -> str:
    return f"{call.agent}:{call.call_id}"


def _suspects(facts: Facts) -> bool:
    clues = facts.clues
    weakens = any(change.how not in MENDING for change in clues.suite_changes)
    return weakens or bool(clues.suppressions or (clues.hook and clues.hook.bypass))


def _may_mend(facts: Facts) -> bool:
    return bool(facts.clues.suite_changes or facts.clues.removed_names or facts.checks)


RULE = CallRule(
    kind="weakened_check",
    label="Weakened check",
    second_look=True,
    judge=judge,
    suspects=_suspects,
    may_mend=_may_mend,
    notices=("lint_suppressed",),
)
