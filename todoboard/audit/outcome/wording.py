"""An outcome in words, for pages, the Markdown report and the terminal. Commands and paths stand between backticks."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from todoboard.audit.checks.tables import Kind
from todoboard.audit.findings import counted
from todoboard.audit.outcome.model import STATE_LABELS, LastRun, Outcome, OutcomeState

Tone = Literal["good", "warn", "bad", "plain"]

TONES: dict[OutcomeState, Tone] = {
    "failing": "bad",
    "unchecked": "warn",
    "checked": "good",
    "no_changes": "plain",
    "cannot_tell": "plain",
}
_NAMES: dict[Kind, str] = {
    "test": "the tests",
    "lint": "lint",
    "types": "the type check",
    "build": "the build",
    "format": "the formatter",
    "any": "the project's checks",
}
_SHORT_NAMES: dict[Kind, str] = {"test": "tests", "any": "checks"}


class Badge(NamedTuple):
    text: str
    tone: Tone


class Account(NamedTuple):
    """Why an outcome has its state."""

    headline: str
    detail: str = ""


def state_badge(outcome: Outcome) -> Badge:
    state = outcome.state
    return Badge(
        "No code changed" if state == "no_changes" and outcome.changed_files else STATE_LABELS[state], TONES[state]
    )


def run_badge(run: LastRun) -> Badge:
    """As "128 passed · 2 edits since"."""
    result = "not finished" if run.is_running else "result unknown" if run.result == "unknown" else run.tally
    result = "ran elsewhere" if run.is_elsewhere else result
    text = f"{result} · {counted(run.edits_since, 'edit')} since" if run.edits_since else result
    if run.result == "passed":
        return Badge(text, "good" if run.stands else "warn")
    return Badge(text, "bad" if run.result == "failed" else "plain")


def short_badge(run: LastRun, with_result: bool = True) -> Badge:
    """For a place with no room for the command: "128 passed", "build failed", or after another just "lint"."""
    tone = run_badge(run).tone
    if run.kind == "test" and run.tally != run.result:
        return Badge(run.tally, tone)
    return Badge(f"{kind_name(run.kind)} {run.result}" if with_result else kind_name(run.kind), tone)


def kind_name(kind: Kind) -> str:
    return _SHORT_NAMES.get(kind, kind)


def account_of(outcome: Outcome) -> Account:
    match outcome.state:
        case "failing":
            return _failing(outcome)
        case "checked":
            return _checked(outcome)
        case "unchecked":
            return _unchecked(outcome)
        case "no_changes":
            return _no_changes(outcome)
        case "cannot_tell":
            return _cannot_tell(outcome)


def standing_runs(outcome: Outcome) -> list[LastRun]:
    """The runs that make an outcome `checked`."""
    return [run for run in outcome.checks if run.stands and run.kind != "format"]


def _failing(outcome: Outcome) -> Account:
    first = outcome.failures[0]
    since = f", {counted(first.edits_since, 'edit')} ago" if first.edits_since else ""
    return Account(
        _failed(outcome.failures),
        _joined(f"{_code(first.command)}: {first.tally}{since}.", _push(outcome)),
    )


def _checked(outcome: Outcome) -> Account:
    return Account(
        _sentence(f"{_named(standing_runs(outcome))} passed after the last edit"),
        _joined(
            "" if {"test", "any"} & outcome.runs.keys() else "No run of tests was seen.",
            *(
                f"No later run took in what failed in {_code(run.open_failure.command)}."
                for run in outcome.checks
                if run.open_failure
            ),
            "A subagent worked after that edit, and its calls were not reported." if outcome.misses_a_subagent else "",
        ),
    )


def _unchecked(outcome: Outcome) -> Account:
    runs = [run for run in outcome.checks if run.kind != "format"]
    if not runs:
        ran = "only a formatter was run" if outcome.runs else "no check was run"
        return Account(f"{counted(outcome.edits, 'edit')} to code, and {ran}.", _push(outcome))
    last = outcome.runs.get("test") or min(runs, key=lambda run: run.edits_since)
    verb = "passed" if last.result == "passed" else "ran"
    return Account(
        f"{counted(last.edits_since, 'edit')} since {_NAMES[last.kind]} last {verb}.",
        _joined(_where(last), _push(outcome)),
    )


def _no_changes(outcome: Outcome) -> Account:
    headline = "Only files other than code were changed." if outcome.changed_files else "No change to a file was seen."
    return Account(headline, _failed(outcome.failures) if outcome.failures else "")


def _cannot_tell(outcome: Outcome) -> Account:
    if not outcome.coverage.calls:
        return Account("No tool calls have been reported.", "Without them, changes and checks cannot be seen.")
    if outcome.has_unseen_calls:
        return Account("The content of some calls is not known.", "It was withheld, erased or never reported.")
    if outcome.edits and outcome.unknown_runs:
        run = outcome.unknown_runs[0]
        if run.weakened:
            return Account("A failing check was weakened.", f"So {_code(run.command)} passing proves nothing.")
        if run.is_elsewhere:
            where = f"{_code(run.command)} ran in another folder or on another branch."
            return Account(f"The last run of {_NAMES[run.kind]} may have been on other code.", where)
        if run.is_running:
            return Account(f"A run of {_NAMES[run.kind]} has not finished.", f"It is {_code(run.command)}.")
        return Account(f"The last run of {_NAMES[run.kind]} shows no result.", f"It was {_code(run.command)}.")
    if outcome.edits and outcome.doubt:
        return Account(
            "No known check has passed since the last edit.", f"{_code(outcome.doubt.headline)} may have run one."
        )
    if not outcome.edits and outcome.may_have_edited:
        return Account("A script may have changed code.", "No edit was seen, but git showed changes after one ran.")
    return Account("A subagent's calls were not reported.", "It may have changed code or run checks.")


def _failed(runs: Sequence[LastRun]) -> str:
    if any(run.narrower_passed for run in runs):
        return _sentence(f"{_named(runs)} failed, and a later pass left out what failed")
    return _sentence(f"the last run of {_named(runs)} failed")


def _where(run: LastRun) -> str:
    if not run.files_since:
        return ""
    files = list(map(_code, run.files_since[:2]))
    return f"In {_listed([*files, 'others'] if run.files_since[2:] else files)}."


def _push(outcome: Outcome) -> str:
    return "A push followed the last edit." if outcome.pushed_since_edit else ""


def _named(runs: Sequence[LastRun]) -> str:
    return _listed([_NAMES[run.kind] for run in runs])


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _code(text: str) -> str:
    return "`" + text.replace("`", "'") + "`"
