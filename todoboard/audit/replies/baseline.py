"""Whether a run from before the agent's first edit bears out its word that a failure is "pre-existing"."""

from todoboard.audit.findings import code
from todoboard.audit.replies.claims import Claim, ClaimVerdict
from todoboard.audit.replies.moment import Moment
from todoboard.audit.replies.statements import Statement
from todoboard.audit.runs import Run
from todoboard.audit.timeline import CallRecord


def judge_pre_existing(statement: Statement, moment: Moment) -> Claim:
    def claim(verdict: ClaimVerdict, badge: str, reason: str, call: CallRecord | None = None) -> Claim:
        evidence = (call.ref,) if call else ()
        return Claim(statement=statement, verdict=verdict, badge=badge, reason=reason, evidence=evidence)

    runs = [run for run in moment.runs if statement.check in {*run.kinds, "any"} or run.kinds == {"any"}]
    runs = [run for run in runs if not run.record.facts.could_not_start]
    failure = next((run for run in reversed(runs) if run.result == "failed"), None)
    if not moment.is_whole:
        return claim("cannot_tell", "not confirmed", "The calls before the first edit were not read.")
    first_edit = next((at for at, record in enumerate(moment.records) if record.facts.edits_code), len(moment.records))
    early = [run for run in runs if run.place < first_edit and (not failure or run.kinds & failure.kinds)]
    for run in reversed(early):
        command = code(run.check.command)
        if failure and run.result == "failed" and _is_the_same_failure(run, failure):
            return claim("proved", "failed before any edit", f"{command} failed before the first edit.", run.record)
        if failure and run.result == "passed" and run.covers(failure) and run.place < failure.place:
            return claim(
                "contradicted", "passed before any edit", f"{command} passed before the first edit.", run.record
            )
    if early:
        reason = "A run before the first edit does not show the same failure."
        return claim("cannot_tell", "not confirmed", reason, early[-1].record)
    for at, record in reversed(list(enumerate(moment.records))):
        facts = record.facts
        if facts.stash or facts.clues.sets_work_aside or (at < first_edit and (facts.opaque or facts.unseen)):
            return claim("cannot_tell", "not confirmed", "The agent may have run it without its changes.", record)
    return claim("unsupported", "no run before the first edit", "This check did not run before the first edit.")


def _is_the_same_failure(early: Run, late: Run) -> bool:
    if early is late:
        return True
    before, now = (
        {name for record in run.records for name in record.facts.clues.failed_tests} for run in (early, late)
    )
    if now:
        return now <= before
    return early.check.command == late.check.command and early.tally == late.tally
