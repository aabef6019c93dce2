"""An audited session for the terminal: its outcome, its checklist and its findings."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from todoboard.audit.findings import Finding, counted
from todoboard.audit.outcome.wording import account_of, run_badge, state_badge
from todoboard.audit.outcome.working_time import Pause
from todoboard.audit.report import Report, StepReport
from todoboard.check.replay import Audited

_EVIDENCE_SHOWN = 3
_FILES_SHOWN = 6
_COMMAND_CHARS = 100
_TONE_STYLES = {"good": "green", "warn": "yellow", "bad": "red", "plain": "default"}
_MARKS = {"pending": "[ ]", "in_progress": "[>]", "blocked": "[!]", "completed": "[x]", "cancelled": "[-]"}
_VERDICT_STYLES = {"proved": "green", "unsupported": "red", "contradicted": "red"}
# What agents wrote must not move the cursor, retitle the window or reverse the text.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def plain(text: str, style: str = "") -> Text:
    return Text(_CONTROLS.sub("\ufffd", " ".join(text.split())), style)


def checklist(audited: Audited) -> Iterator[RenderableType]:
    summary, report = audited.summary, audited.report
    name = f"Subagent {summary.title or summary.agent}" if summary.agent else summary.title or summary.session
    worked = audited.working_time  # Under a second for a format that has no times.
    effort = [f"{_span(worked)} of work" if worked.total_seconds() >= 1 else "", counted(summary.tool_calls, "call")]
    about = [summary.repository, summary.source, summary.state, *effort, summary.id]
    yield plain(name, "bold")
    yield plain(" · ".join(filter(None, about)), "dim")
    if not summary.agent:
        yield from map(_indented, _outcome(audited))
        yield Text()
    yield _indented(_steps(audited) if report.steps else plain("No plan.", "dim"))
    for finding in (*report.findings, *report.notices):
        yield Text()
        yield from map(_indented, _finding(finding, report))
    yield Text()
    for subagent in audited.subagents:
        if subagent.report.steps or subagent.report.findings:
            yield from map(_indented, checklist(subagent))


def _outcome(audited: Audited) -> Iterator[RenderableType]:
    badge, account, document = state_badge(audited.outcome), account_of(audited.outcome), audited.outcome_document
    yield Text(" ").join([Text(f"{badge.text}.", f"bold {_TONE_STYLES[badge.tone]}"), *map(plain, account)])
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for run in audited.outcome.checks:
        result = run_badge(run)
        table.add_row(
            run.kind, plain(run.command[:_COMMAND_CHARS]) + Text(f"  {result.text}", _TONE_STYLES[result.tone])
        )
    if files := [file.path for file in document.files]:
        more = f" and {len(files) - _FILES_SHOWN} more" if len(files) > _FILES_SHOWN else ""
        table.add_row("changed", plain(", ".join(files[:_FILES_SHOWN]) + more))
    for commit in document.commits:
        table.add_row("commit", plain(f"{commit.sha[:8]} {commit.subject or ''}"))
    for text in dict.fromkeys(action.text for action in document.actions):
        table.add_row("action", plain(text))
    if table.rows:
        yield table


def _steps(audited: Audited) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    for _ in range(3):
        table.add_column(overflow="fold")
    for each in audited.report.steps.values():
        step = each.step
        if step.departure in ("absorbed", "replaced"):
            continue
        verdict = "" if step.dropped else (each.verdict or "").replace("_", " ")
        left = "off the list" if step.departure == "cleared" and audited.report.plan.todos else ""
        style = "red" if each.badge == "dropped" else _VERDICT_STYLES.get(each.verdict or "", "dim")
        table.add_row(
            Text(_MARKS[step.status], style),
            plain(step.content[:200], "strike" if step.dropped else ""),
            plain(": ".join(filter(None, [verdict, each.badge])), style),
            plain(" · ".join(filter(None, [left, *_effort(each, audited.pauses)])), "dim"),
        )
        for origin in step.origins:
            table.add_row("", plain(f"was: {origin.content[:200]}", "dim"))
    return table


def _effort(step: StepReport, pauses: Sequence[Pause]) -> Iterator[str]:
    if step.calls:
        yield counted(len(step.calls), "call")
    if step.files:
        yield counted(len(step.files), "file")
    if step.calls and (worked := step.working_time(pauses)):
        yield _span(worked)


def _finding(finding: Finding, report: Report) -> Iterator[RenderableType]:
    label = f"Notice: {finding.title}" if finding.is_notice else finding.title
    yield plain(label, "yellow" if finding.is_notice else "bold red") + Text(f" ({finding.kind})", "dim")
    yield plain(finding.message)
    for record in [record for record in report.records if record.ref in finding.evidence][-_EVIDENCE_SHOWN:]:
        gist = record.headline if record.is_work else ""
        yield _indented(plain(f"{record.at.astimezone():%H:%M:%S} {record.tool} {gist} ({record.call_id})", "dim"))


def _indented(part: RenderableType) -> RenderableType:
    return Padding(part, (0, 0, 0, 2), expand=False)


def _span(length: timedelta) -> str:
    seconds = int(length.total_seconds())
    return f"{seconds} s" if seconds < 60 else f"{seconds // 60} min"
