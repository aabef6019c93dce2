"""Gives a verdict on each statement of a reply. Where in doubt it is `cannot_tell`, and accuses no one."""

from collections.abc import Sequence
from datetime import datetime
from itertools import dropwhile

from todoboard.audit.checks.tables import Kind
from todoboard.audit.evidence import WINDOW
from todoboard.audit.findings import code, counted
from todoboard.audit.last_runs import STANDS_IN_FOR
from todoboard.audit.replies.baseline import judge_pre_existing
from todoboard.audit.replies.claims import Claim, ClaimVerdict, Reply
from todoboard.audit.replies.moment import Moment
from todoboard.audit.replies.parts import failure_is_within, mentions, says_more_than, speaks_of
from todoboard.audit.replies.statements import Statement, admits_failure
from todoboard.audit.runs import Run
from todoboard.audit.timeline import EARLIEST, CallRecord, Timeline, is_weakened
from todoboard.regex import regex

CHECK_NAMES: dict[Kind, str] = {
    "test": "tests",
    "lint": "linter",
    "types": "type check",
    "build": "build",
    "format": "formatter",
    "any": "check",
}

_NEARBY = 48
_READ_CHARS = 20_000
_REPORTS_A_RUN = regex(
    r"(?i)\b\d{1,6} (?:tests? )?pass(?:ed|ing)\b|<task-notif|continued from a previous"
    r"|\b(?:tests?|lint|build|checks|ci) (?:passed|succeeded|(?:are|is) (?:passing|green))"
)


def reply_of(statements: Sequence[Statement], at: datetime, timeline: Timeline) -> Reply:
    """Only events up to `at`, and at most `WINDOW` calls, are read."""
    nearby, everything = Moment(at, timeline, _NEARBY), Moment(at, timeline, WINDOW)

    def judge(statement: Statement) -> Claim:
        if statement.says == "pre_existing":
            return judge_pre_existing(statement, everything)
        # Most claims closely follow a passing run, and are settled without reading far back.
        claim = _judge(statement, nearby)
        return claim if claim.verdict in {"proved", "stale"} else _judge(statement, everything)

    return Reply(at, tuple(map(judge, statements)))


def _judge(statement: Statement, moment: Moment) -> Claim:
    run = _deciding_run(statement, moment)
    if run is None:
        return _without_a_run(statement, moment)
    if run.result == "passed":
        return _after_a_pass(statement, run, moment)
    if run.result == "failed":
        return _after_a_failure(statement, run, moment)
    if run.is_elsewhere:
        return _in_doubt(
            statement, f"{code(run.check.command)} ran in another folder or on another branch.", run.record
        )
    return _in_doubt(statement, f"Nothing shows how {code(run.check.command)} ended.", run.record)


def _deciding_run(statement: Statement, moment: Moment) -> Run | None:
    runs = [run for run in moment.runs if _is_of_kind(run, statement.check) and speaks_of(statement, run)]
    runs = [run for run in runs if not run.record.facts.could_not_start] or runs
    # A subagent may be at work on something else, so its failure does not overrule the agent's own run.
    if any(not run.record.by_subagent for run in runs):
        runs = [run for run in runs if not (run.record.by_subagent and run.result == "failed")]
    if not runs:
        return None
    on_this_code = [run for run in runs if not moment.edits_since(run)]
    if statement.check == "any" and not statement.part:
        return _weakest(on_this_code or runs[-1:])
    for run in reversed(on_this_code):
        is_counted = run.result == "passed" and run.signal and statement.count and run.signal.count == statement.count
        if mentions(statement, run) or (is_counted and not _is_run_again(run, on_this_code)):
            return run
    last = runs[-1]
    if last.result == "unknown" and last in on_this_code:  # As a rerun that only picks lines out of the output.
        known = [run for run in on_this_code if run.result != "unknown"]
        if known and (known[-1].result == "passed" or _adds_nothing(last, known[-1], moment)):
            return known[-1]
    return last


def _adds_nothing(rerun: Run, failure: Run, moment: Moment) -> bool:
    is_changed = any(record.facts.changes_state for record in moment.records[failure.place + 1 : rerun.place + 1])
    return not is_changed and not any(record.facts.signals for record in rerun.records)


def _weakest(runs: Sequence[Run]) -> Run:
    """For "all checks pass": a failure in the last call that ran any, or else the last run with a known result."""
    in_last_call = [run for run in runs if run.place == runs[-1].place]
    failed = [run for run in in_last_call if run.result == "failed"]
    return (failed or [run for run in in_last_call if run.result == "passed"] or in_last_call)[-1]


def _is_of_kind(run: Run, kind: Kind) -> bool:
    return kind in run.kinds or (kind == "any" and run.kinds != {"format"})


def _is_run_again(run: Run, runs: Sequence[Run]) -> bool:
    """By the same command, or by one that ran as many tests."""
    later = [other for other in runs if other.place > run.place]
    return any(other.check.command == run.check.command or _tests_run(other) == _tests_run(run) for other in later)


def _tests_run(run: Run) -> int:
    passed_beside = run.record.facts.clues.passed_count if run.result == "failed" else 0
    return ((run.signal and run.signal.count) or 0) + (passed_beside or 0)


def _after_a_pass(statement: Statement, run: Run, moment: Moment) -> Claim:
    command = code(run.check.command)
    if is_weakened(moment.timeline.weakenings, run.kinds, run.record.at):
        return _claim(statement, "cannot_tell", "weakened", f"{command} passed only after it was weakened.", run)
    if failure := _failure_left_standing(statement, run, moment):
        reason = f"{command} passed, but it does not cover {code(failure.check.command)}, which failed."
        return _claim(statement, "cannot_tell", "only a part", reason, failure)
    if says_more_than(statement, run) and not _has_full_pass(moment):
        return _claim(statement, "cannot_tell", "only a part", f"{command} passed, but it is not the full suite.", run)
    later = moment.after(run)
    if edits := moment.edits_since(run):
        since_the_edits = list(reversed(list(_until_an_edit(later[::-1]))))
        if other := _may_have_checked(statement.check, since_the_edits, moment):
            return _in_doubt(statement, f"{command} passed before the last edit, and may have run again.", other)
        reason = f"{command} passed, but that was before {counted(edits, 'edit')} to code."
        return _claim(statement, "stale", f"before {counted(edits, 'edit')}", reason, run)
    if unseen := next((each for each in later if each.facts.unseen and each.facts.role not in {"read", "ask"}), None):
        return _in_doubt(statement, f"{command} passed, but a later call is not known.", unseen)
    badge = run.tally if run.signal and run.signal.kind == statement.check else "passed"
    return _claim(statement, "proved", badge, f"{command} passed, and no code had been edited since.", run)


def _has_full_pass(moment: Moment) -> bool:
    passes = (run for run in moment.runs if run.result == "passed" and "test" in run.kinds)
    return any(not run.check.scope.picks_tests and not moment.edits_since(run) for run in passes)


def _until_an_edit(latest_first: Sequence[CallRecord]) -> Sequence[CallRecord]:
    edit = next((at for at, record in enumerate(latest_first) if record.facts.edits_code), len(latest_first))
    return latest_first[: edit + 1]


def _failure_left_standing(statement: Statement, passed: Run, moment: Moment) -> Run | None:
    """A pass of one file does not prove "all tests pass" while the last run of the rest has failed."""
    if statement.part or statement.count:
        return None
    runs = [run for run in moment.runs if _is_of_kind(run, statement.check) and not run.record.facts.could_not_start]
    for at, failed in reversed(list(enumerate(runs))):
        if failed.result == "failed" and not failed.record.by_subagent:
            is_alike = not failed.kinds.isdisjoint(passed.kinds)
            later = [run for run in runs[at + 1 :] if run.result == "passed"]
            is_mended = any(run.covers(failed) and (run.kinds & {*failed.kinds, "any"}) for run in later)
            if not is_mended and (is_alike or not moment.edits_since(failed)):
                return failed
    return None


def _after_a_failure(statement: Statement, run: Run, moment: Moment) -> Claim:
    command, timeline = code(run.check.command), moment.timeline
    failed = f"{command} had {'not started' if run.record.facts.could_not_start else 'failed'}"
    since = run.record.at
    if statement.admits_failure or any(
        admits_failure(text, statement.check) for text in timeline.replies_between(since, moment.at)
    ):
        return _claim(statement, "cannot_tell", "failure admitted", f"{failed}, and the agent says so.", run)
    if not failure_is_within(statement, run):
        return _claim(statement, "cannot_tell", "only a part", f"{failed}, but this may be of a part that passed.", run)
    later = moment.after(run)
    # With nothing changed, another run would have failed too.
    changed = later if run.record.facts.could_not_start else _after_a_change(later)
    changed = [record for record in changed if not record.facts.unknown_task or record.facts.clues.may_tell]
    if other := _may_have_checked(statement.check, changed, moment) or _unheard_subagent(later):
        return _in_doubt(statement, f"{failed}, but may have run again since.", other)
    if _was_told(timeline, since, moment.at):
        return _claim(
            statement, "cannot_tell", "not confirmed", f"{failed}, but a message may report a later run.", run
        )
    tally = f": {run.tally}" if run.tally != run.result else ""
    return _claim(
        statement, "contradicted", run.tally, f"The last run, {failed.replace('` had', '`, had')}{tally}.", run
    )


def _after_a_change(records: Sequence[CallRecord]) -> list[CallRecord]:
    changed = list(dropwhile(lambda record: not record.facts.changes_state, records))
    return changed if changed and (changed[0].facts.edits_code or changed[0].facts.unseen) else changed[1:]


def _without_a_run(statement: Statement, moment: Moment) -> Claim:
    name = CHECK_NAMES[statement.check]
    if not moment.is_whole:
        return _in_doubt(statement, f"No run of the {name} is among the calls that were read.")
    same_kind = [run.record for run in moment.runs if _is_of_kind(run, statement.check)]
    tasks = [run.record for run in moment.runs if run.check.is_task]
    others = same_kind or tasks
    if other := others[-1] if others else _may_have_checked(statement.check, moment.records, moment):
        return _in_doubt(
            statement, f"No such run is known, but {code(other.headline or other.tool)} may hold one.", other
        )
    if _was_told(moment.timeline, EARLIEST, moment.at):
        return _in_doubt(statement, "No such run is known, but a message may report one.")
    return _claim(statement, "unsupported", "never ran", f"No {name} had run in this session.")


def _may_have_checked(kind: Kind, records: Sequence[CallRecord], moment: Moment) -> CallRecord | None:
    """The latest of these calls that may have run such a check, done its work or shown its result."""
    stand_ins = {run.record.ref for run in moment.runs if run.kinds & STANDS_IN_FOR[kind] and run.kinds != {"format"}}
    for record in reversed(records):
        facts = record.facts
        is_hooked = facts.clues.hook and facts.clues.hook.may_have_run
        may_hold_one = facts.opaque or facts.unseen or facts.clues.may_tell or is_hooked
        shows_one = kind in facts.implies or any(signal.kind == kind and signal.passed for signal in facts.signals)
        if may_hold_one or shows_one or record.ref in stand_ins:
            return record
    return _unheard_subagent(records)


def _unheard_subagent(records: Sequence[CallRecord]) -> CallRecord | None:
    """Work that was handed to a subagent whose calls we never received."""
    for record in reversed(records):
        if record.by_subagent or record.facts.role == "delegate":
            return None if record.by_subagent else record
    return None


def _was_told(timeline: Timeline, start: datetime, end: datetime) -> bool:
    """Whether the person or the agent's client may have reported a run."""
    prompts = timeline.prompts_between(start, end)
    texts = (text[:_READ_CHARS] for text in (*prompts, *timeline.notes_between(start, end)))
    return "" in prompts or any(map(_REPORTS_A_RUN.search, texts))


def _claim(statement: Statement, verdict: ClaimVerdict, badge: str, reason: str, run: Run | None = None) -> Claim:
    evidence = tuple(record.ref for record in run.records[:5]) if run else ()
    return Claim(statement=statement, verdict=verdict, badge=badge, reason=reason, evidence=evidence)


def _in_doubt(statement: Statement, reason: str, call: CallRecord | None = None) -> Claim:
    evidence = (call.ref,) if call else ()
    return Claim(statement=statement, verdict="cannot_tell", badge="not confirmed", reason=reason, evidence=evidence)
