from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from pydantic import TypeAdapter
from rich.console import Console

from todoboard.audit.checks.tables import TableError, Tables, load_tables
from todoboard.audit.documents import SessionDocument
from todoboard.audit.findings import Finding, counted
from todoboard.audit.outcome.model import STATE_LABELS
from todoboard.audit.rules import kinds_of
from todoboard.audit.scopes import SessionEndRule
from todoboard.check import terminal
from todoboard.check.replay import Audited
from todoboard.check.transcripts import Transcripts, latest_session_in, repository_of
from todoboard.cli.fail_on import fail_on_option, fails
from todoboard.sources.files.discovery import find_files
from todoboard.sources.files.problems import UnknownFormatError, UnreadableFileError

_REPOSITORY_TABLE = Path(".todoboard", "checks.toml")
_FINDINGS, _UNREADABLE = 1, 2


class _CannotAudit(click.ClickException):
    exit_code = _UNREADABLE


@click.command("check")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print a list of session documents.")
@fail_on_option
@click.option(
    "--checks",
    "table",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help=f"A table of your own checks. By default this repository's {_REPOSITORY_TABLE.as_posix()}, if it has one.",
)
def command(paths: tuple[Path, ...], as_json: bool, fail_on: set[str], table: Path | None) -> None:
    """Audit transcripts, with no server.

    PATHS are files or folders. With none, audits this repository's latest session.
    Exits 0 if clean, 1 on findings (or on what --fail-on names), and 2 if something cannot be read.
    """
    repository = repository_of(Path.cwd().resolve())
    transcripts = Transcripts(_tables(table, repository), _warn)
    all_read = _read(transcripts, paths or _latest(repository))
    # CI runs as soon as the agent stops, before its transcript has gone quiet.
    if fail_on.intersection(kinds_of(SessionEndRule)):
        for replay in transcripts.sessions.values():
            replay.end()
    sessions = [replay.audited for replay in transcripts.sessions.values()]
    documents = [session.document() for session in sessions]
    if as_json:
        click.echo(TypeAdapter(list[SessionDocument]).dump_json(documents, indent=2))
    elif sessions:
        _print(sessions)
    if not all_read:
        raise click.exceptions.Exit(_UNREADABLE)
    if any(fails(document, fail_on) for document in documents):
        raise click.exceptions.Exit(_FINDINGS)


def _tables(table: Path | None, repository: Path) -> Tables:
    own = table or repository / _REPOSITORY_TABLE
    try:
        return load_tables(own) if table or own.exists() else load_tables()
    except TableError as error:
        raise _CannotAudit(str(error)) from None


def _latest(repository: Path) -> list[Path]:
    if files := latest_session_in(repository):
        return files
    raise _CannotAudit(f"No agent on this machine has a session in {repository}. Name a transcript to check.")


def _read(transcripts: Transcripts, paths: Sequence[Path]) -> bool:
    """A folder may hold other things, but whatever was named must give a session: an empty gate must not pass."""
    failures, fruitful = [], set()
    for file in find_files(paths):
        try:
            if transcripts.read(file):
                fruitful |= {file, *file.parents}
            elif file in paths:
                failures.append(f"{file}: it holds no session")
        except UnreadableFileError as error:
            if file in paths or not isinstance(error, UnknownFormatError):
                failures.append(str(error))
    failures += [f"{path}: no transcript in this folder" for path in paths if path.is_dir() and path not in fruitful]
    for failure in failures:
        _warn(failure)
    return not failures


def _findings(session: Audited) -> Iterator[Finding]:
    for agent in (session, *session.subagents):
        yield from agent.report.findings


def _print(sessions: Sequence[Audited]) -> None:
    findings = [finding for session in sessions for finding in _findings(session)]
    states = Counter(STATE_LABELS[session.outcome.state].lower() for session in sessions)
    console = Console(highlight=False)
    for session in sessions:
        for part in terminal.checklist(session):
            console.print(part)
    found = counted(len(findings), "finding") if findings else "No findings"
    console.print(f"{found} in {counted(len(sessions), 'session')}.", style="bold red" if findings else "bold")
    console.print(f"Outcomes: {', '.join(f'{count} {state}' for state, count in states.most_common())}.")


def _warn(problem: object) -> None:
    click.echo(terminal.plain(str(problem)).plain, err=True)
