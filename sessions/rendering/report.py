"""A session as Markdown for a pull request: the outcome, the plan, the evidence for each step, and the findings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC
from functools import cached_property

from sessions.models import AgentSession, Answer
from sessions.queries.answers import answers_to
from sessions.queries.audit import report_of
from sessions.queries.checklist import Checklist, Row
from sessions.queries.commits import commits_of
from sessions.queries.documents import outcome_document_of
from sessions.queries.outcome import pauses_of
from sessions.queries.review import Review
from sessions.queries.spending import spending_of
from sessions.queries.subagent_documents import parts_of_subagents
from sessions.rendering.formats import dollars, span, state_name, tokens, verdict_name, within
from todoboard.audit.changes.documents import CommitDocument, FileDocument
from todoboard.audit.findings import Finding, counted
from todoboard.audit.outcome.documents import ActionDocument
from todoboard.audit.outcome.model import STATE_LABELS
from todoboard.audit.outcome.wording import account_of, run_badge, state_badge
from todoboard.audit.outcome.working_time import Pause
from todoboard.audit.report import Report
from todoboard.audit.runs import runs_in
from todoboard.audit.timeline import CallRef
from todoboard.events.markdown_text import as_code, as_sentence, as_text
from todoboard.events.shortening import shorten
from todoboard.plans.plan import Step

_MAX_FILES = 50
_MAX_ANSWERS = 50
_ANSWER_CHARS = 300
_FILES_A_STEP = 5
_CHECKS_A_STEP = 8
_EVIDENCE_LINKS = 3
_SHA_CHARS = 8
_MAKERS = {"person": "committed by a person", "unknown": "holds this session's edits"}
_ORIGINS = {"replaced": "Replaced", "absorbed": "Stands for"}


def report_on(review: Review, origin: str) -> str:
    session = review.session
    parts = [] if session.parent_id else list(parts_of_subagents(session))
    subagents = [each.agent for each in parts]
    family = {agent.agent: agent for agent in (session, *subagents)}
    main = _Agent(session, report_of(session), review, origin, family)
    others = [_Agent(each.agent, each.report, review, origin, family) for each in parts]
    root, outcome = session.root, outcome_document_of(session, commits_of(session))
    sections = [
        [f"## {as_text(str(session))}", "", _state_line(session), "", _facts(session, subagents)],
        _section("Checks", main.checks()),
        _section("Commits", [_commit(commit) for commit in outcome.commits]),
        _section("Left the machine, or cannot be undone", [main.action(action) for action in outcome.actions]),
        _section("Plan", main.plan() or [_without_steps(review)]),
        *(_section(f"Plan of subagent: {as_text(str(other.session))}", other.plan()) for other in others),
        _section(
            "Findings",
            [line for each in (main, *others) for line in each.finding_lines(each.report.findings)] or ["None."],
        ),
        _section("Notices", main.finding_lines(main.report.notices)),
        _section("Review", list(_review(review))),
        _section("Answers from the board", list(_answers(answers_to(session)))),
        _section("Files changed", list(_files(outcome.files))),
        [
            f"[Open in todoboard](<{origin}{session.get_absolute_url()}>) · "
            f"Head hash after {counted(root.log_length, 'event')}: `{root.head}`"
        ],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


@dataclass(frozen=True)
class _Agent:
    session: AgentSession
    report: Report
    review: Review
    origin: str
    family: Mapping[str, AgentSession]
    """The agents whose calls it may cite, by name."""

    @cached_property
    def pauses(self) -> list[Pause]:
        return pauses_of(self.session, self.session.started_at, self.session.updated_at)

    def checks(self) -> list[str]:
        lines = (
            f"- {as_code(within(run.command, self.session))}: [{run_badge(run).text}]({self._link(run.call)})"
            for run in self.session.outcome.checks
        )
        return list(dict.fromkeys(lines))

    def action(self, action: ActionDocument) -> str:
        return f"- [{as_text(action.text)}]({self._link(CallRef(action.agent or '', action.call_id))})"

    def plan(self) -> list[str]:
        """The checklist as the page shows it, and then the steps that have left it unfinished."""
        checklist = Checklist.of(self.session.plan, self.report.steps)
        listed = {row.step.id for row in checklist.rows}
        earlier = [Row(each.step, 0, [], each) for key, each in self.report.steps.items() if key not in listed]
        lines = [line for row in checklist.rows for line in self._step(row)]
        if lines:
            lines[:0] = [f"{checklist.done} of {counted(len(checklist.rows), 'step')} ticked.", ""]
        if left := [row for row in earlier if row.step.departure in ("cleared", "dropped")]:
            lines += [""] * bool(lines) + [f"{counted(len(left), 'earlier step')}, since taken off the list:", ""]
            lines += [line for row in left for line in self._earlier_step(row)]
        return lines

    def finding_lines(self, findings: Sequence[Finding]) -> list[str]:
        return [
            f"- **{as_text(finding.title)}.** {as_sentence(finding.message)}"
            + "".join(
                f" [Evidence {number}]({self._link(call)})"
                for number, call in enumerate(finding.evidence[:_EVIDENCE_LINKS], 1)
            )
            + self._ruling(finding)
            for finding in findings
        ]

    def _ruling(self, finding: Finding) -> str:
        if (ruling := self.review.rulings.get((self.session.pk, finding.id))) is None:
            return ""
        reason = f": {as_text(ruling.reason)}" if ruling.reason else "."
        return f"\n  - {ruling.get_outcome_display()} by {as_text(ruling.author)}{reason}"

    def _earlier_step(self, row: Row) -> Iterator[str]:
        """With no box: a tick would read as work that stands, and the agent may have undone it."""
        status = "was ticked" if row.step.status == "completed" else f"**{row.look}**"
        yield f"- {as_text(row.step.content)} · {status}"
        yield from _origins(row.step)

    def _step(self, row: Row) -> Iterator[str]:
        step, look, each = row.step, row.look, self.report.steps[row.step.id]
        is_struck = look in ("dropped", "replaced", "removed", "cancelled")
        text = f"~~{as_text(step.content)}~~" if is_struck else as_text(step.content)
        status = verdict_name(each.verdict or "") if step.status == "completed" else look.replace("_", " ")
        worked = each.working_time(self.pauses)
        facts = [
            f"- [{'x' if step.status == 'completed' else ' '}] {text}",
            f"**{status}**" if look in ("dropped", "disputed") else status,
            counted(len(each.calls), "call") if each.calls else "",
            span(worked) if worked else "",
        ]
        yield " · ".join(filter(None, facts))
        yield from _origins(step)
        if step.reason:
            yield f"  - Reason: {as_text(step.reason)}"
        latest = {run.check.command: run for run in runs_in(each.calls)}
        for run in sorted(latest.values(), key=lambda run: run.place)[-_CHECKS_A_STEP:]:
            outcome = "outcome unknown" if run.result == "unknown" else run.tally
            yield f"  - Ran {as_code(run.check.command)}: [{outcome}]({self._link(run.record.ref)})"
        if files := list(dict.fromkeys(within(path, self.session) for path in each.files)):
            more = f" and {len(files) - _FILES_A_STEP} more" if len(files) > _FILES_A_STEP else ""
            yield f"  - Changed {', '.join(map(as_code, files[:_FILES_A_STEP]))}{more}"

    def _link(self, call: CallRef) -> str:
        return f"<{self.origin}{self.family[call.agent].url_at(call=call.call_id)}>"


def _state_line(session: AgentSession) -> str:
    headline, detail = account_of(session.outcome)
    return f"**{state_badge(session.outcome).text}.** {headline} {as_sentence(within(detail, session))}".rstrip()


def _facts(session: AgentSession, subagents: Sequence[AgentSession]) -> str:
    spending = spending_of([session, *subagents])
    facts = [
        *map(as_text, session.root.labels),
        f"{session.started_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
        f"{span(session.duration)} of work" if session.duration.total_seconds() >= 1 else "",
        counted(sum(agent.call_count for agent in (session, *subagents)), "call"),
        f"{tokens(spending.tokens)} tokens" if spending.tokens else "",
        as_text(dollars(spending.cost)) + ("+" if spending.is_partly_priced else ""),
        state_name(session.current_state()),
    ]
    return " · ".join(filter(None, facts))


def _without_steps(review: Review) -> str:
    if review.versions:
        return f"A written plan, with no todo list: {as_text(str(review.versions[0].proposal))}"
    return "The agent's list is empty." if review.session.revision else "The agent kept no plan."


def _review(review: Review) -> Iterator[str]:
    if status := review.verdict:
        since = ", but the plan has changed since" if status.is_outdated else ""
        yield f"- **{as_text(str(status.verdict))}**{since}."
    for each in review.open_comments:
        subject = f", on “{as_text(each.subject)}”" if each.subject else ""
        yield f"- {as_text(each.comment.author)}{subject}: {as_text(each.comment.text)}"


def _answers(answers: Sequence[Answer]) -> Iterator[str]:
    if earlier := answers[:-_MAX_ANSWERS]:
        yield f"- {counted(len(earlier), 'earlier answer')}, and then:"
    for answer in answers[-_MAX_ANSWERS:]:
        said = answer.text or "; ".join(map(", ".join, answer.choices))
        facts = [
            as_text(str(answer)),
            as_code(answer.subject) if answer.subject else "",
            f"“{as_text(shorten(said, _ANSWER_CHARS, close_up=True))}”" if said else "",
            f"**{answer.status}**" if answer.has_failed else answer.status,
        ]
        yield f"- {' · '.join(filter(None, facts))}"


def _files(files: Sequence[FileDocument]) -> Iterator[str]:
    for file in files[:_MAX_FILES]:
        lines = "" if file.added is None else f" +{file.added} −{file.removed}"
        yield f"- {as_code(file.path)}{lines}"
    if len(files) > _MAX_FILES:
        yield f"- and {len(files) - _MAX_FILES} more"


def _commit(commit: CommitDocument) -> str:
    facts = [as_text(commit.subject or ""), STATE_LABELS[commit.state].lower(), _MAKERS.get(commit.made_by, "")]
    return f"- {as_code(commit.sha[:_SHA_CHARS])} {' · '.join(filter(None, facts))}"


def _origins(step: Step) -> Iterator[str]:
    for origin in step.origins:
        yield f"  - {_ORIGINS.get(origin.manner, 'Was')}: {as_text(origin.content)}"
    if step.more_origins:
        yield f"  - and {step.more_origins} more in the plan's history"


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return [f"### {title}", "", *lines] if lines else []
