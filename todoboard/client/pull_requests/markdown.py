"""A range's report as Markdown, short enough to post as a comment on a pull request."""

from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote

from todoboard.audit.changes.documents import FileDocument
from todoboard.audit.documents import FindingDocument, SessionDocument
from todoboard.audit.findings import counted
from todoboard.audit.outcome.documents import CheckDocument
from todoboard.audit.outcome.model import STATE_LABELS
from todoboard.audit.review_documents import RulingDocument
from todoboard.client.pull_requests.lookup import RangeReport, ReportedCommit, SessionLink
from todoboard.events.markdown_text import as_code, as_sentence, as_text
from todoboard.sources.agents import all_agents

SHALLOW_WARNING = (
    "This clone is shallow, so earlier commits of the range may be missing. `git fetch --unshallow` gets them."
)

_MAX_CHARS = 60_000  # GitHub takes 65,536 in a comment.
_MAX_COMMITS = 50
_MAX_ITEMS = 10
_TITLE_CHARS = 100
_NAME_CHARS = 50
_HOW_LINKED = {"agent": "", "person": ", committed by a person", "unknown": ", whose edits it holds"}
_RESULTS = {"passed": "passed", "failed": "**failed**", "unknown": "ran, with no known result"}


def markdown_of(report: RangeReport) -> str:
    """Return the commits with their sessions, those with none, and then each session's outcome."""
    sessions = {session.id: session for session in report.sessions}
    linked = [commit for commit in report.commits if commit.sessions]
    others = [commit for commit in report.commits if not commit.sessions]
    parts = [f"## Agent sessions in {as_code(report.range)}", _overview(len(linked), len(others), len(sessions))]
    if not report.is_complete:
        parts.append(f"> {SHALLOW_WARNING}")
    if linked:
        rows = [_row(commit, link, sessions) for commit in linked[:_MAX_COMMITS] for link in commit.sessions]
        parts.append("\n".join(["| Commit | Subject | Session | When committed |", "|---|---|---|---|", *rows]))
        parts += [f"And {counted(len(linked) - _MAX_COMMITS, 'more commit')}."] * (len(linked) > _MAX_COMMITS)
    if others:
        parts += ["### Commits that no session made", _list([_other(commit) for commit in others], _MAX_COMMITS)]
    for place, session in enumerate(report.sessions):
        section = "\n\n".join(_session(session))
        if sum(map(len, parts)) + len(section) > _MAX_CHARS:
            parts.append(f"{counted(len(sessions) - place, 'more session')} did not fit. `--json` has them all.")
            break
        parts.append(section)
    return "\n\n".join(parts)


def _overview(linked: int, others: int, sessions: int) -> str:
    if not linked:
        return f"{counted(others, 'commit')}, and no session known to the board." if others else "No commits."
    rest = f", and {others} that no session made" if others else ""
    return f"{counted(linked, 'commit')} from {counted(sessions, 'session')}{rest}."


def _row(commit: ReportedCommit, link: SessionLink, sessions: Mapping[str, SessionDocument]) -> str:
    session = _link_to(sessions[link.id], _NAME_CHARS) + _HOW_LINKED[link.made_by]
    return f"| `{commit.sha[:7]}` | {as_text(commit.subject, _TITLE_CHARS)} | {session} | {STATE_LABELS[link.state]} |"


def _other(commit: ReportedCommit) -> str:
    by = f"{'a merge ' if commit.is_merge else ''}by {as_text(commit.author, _NAME_CHARS)}"
    return f"`{commit.sha[:7]}` {as_text(commit.subject, _TITLE_CHARS)} ({by})"


def _session(session: SessionDocument) -> Iterator[str]:
    outcome, agent = session.outcome, all_agents().get(session.source or "")
    labels = (agent.title if agent else session.source, session.person, session.state != "ended" and session.state)
    yield f"### {_link_to(session, _TITLE_CHARS)}"
    state = "No code changed" if outcome.state == "no_changes" and outcome.files else STATE_LABELS[outcome.state]
    yield " · ".join([f"**{state}**", *(as_text(each, _NAME_CHARS) for each in labels if each)])
    findings = sorted(session.findings_with_dismissals(), key=lambda pair: pair[1] is not None)
    lists = {
        "Findings": [_finding(finding, dismissal) for finding, dismissal in findings],
        "Checks": [_check(check) for check in outcome.checks],
        "Changed in the session": [_file(file) for file in outcome.files],
    }
    for title, items in lists.items():
        if items:
            yield f"{title}:\n\n{_list(items, _MAX_ITEMS)}"


def _finding(finding: FindingDocument, dismissal: RulingDocument | None) -> str:
    found = f"**{as_text(finding.title)}:** {as_sentence(finding.message)}"
    if dismissal is None:
        return found
    reason = f": {as_text(dismissal.reason, _TITLE_CHARS)}" if dismissal.reason else "."
    return f"{found} Dismissed by {as_text(dismissal.author, _NAME_CHARS)}{reason}"


def _check(check: CheckDocument) -> str:
    since = f", {counted(check.edits_since, 'edit')} since" if check.edits_since else ""
    return f"{as_code(check.command, _TITLE_CHARS)} {_RESULTS[check.result]}{since}"


def _file(file: FileDocument) -> str:
    return as_code(file.path, _TITLE_CHARS) + ("" if file.added is None else f" +{file.added} −{file.removed}")


def _link_to(session: SessionDocument, limit: int) -> str:
    return f"[{as_text(session.title or session.session, limit)}]({quote(session.url or '', safe=':/[]%')})"


def _list(items: Sequence[str], limit: int) -> str:
    more = [f"and {len(items) - limit} more"] if len(items) > limit else []
    return "\n".join(f"- {item}" for item in (*items[:limit], *more))
