"""`todoboard report`: the sessions behind a range of commits, for a pull request."""

import os

import click

from todoboard.check.terminal import plain
from todoboard.cli.fail_on import fail_on_option, fails
from todoboard.cli.read_access import open_read_api
from todoboard.client.errors import ClientError
from todoboard.client.git.history import branch_range, commits_in
from todoboard.client.pull_requests.lookup import report_on
from todoboard.client.pull_requests.markdown import SHALLOW_WARNING, markdown_of

_FINDINGS, _UNREADABLE = 1, 2


class _CannotReport(click.ClickException):
    exit_code = _UNREADABLE


@click.command("report")
@click.argument("revisions", metavar="[RANGE]", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the commits and their sessions' documents.")
@fail_on_option
def command(revisions: str | None, as_json: bool, fail_on: set[str]) -> None:
    """Report on the sessions behind a range of commits, as Markdown.

    RANGE is as for `git log`, such as main..HEAD. By default it is this branch's own commits. Needs a read key.
    Exits 0 if clean, 1 on findings, and 2 if git or the server cannot be read, or if --fail-on is given
    and a shallow clone lacks part of the range.
    """
    try:
        revisions = revisions or branch_range(os.getcwd())
        commits = commits_in(os.getcwd(), revisions)
        with open_read_api() as api:
            report = report_on(api, revisions, commits)
    except ClientError as error:
        raise _CannotReport(plain(str(error)).plain) from None
    # As bytes, so that it is UTF-8 in a file whatever the locale of the machine.
    click.echo((report.model_dump_json(indent=2) if as_json else markdown_of(report)).encode())
    if not commits:
        click.echo(f"{revisions} has no commits. Name a range, such as HEAD~5..HEAD.", err=True)
    elif not report.is_complete:
        click.echo(SHALLOW_WARNING, err=True)
    if any(fails(session, fail_on) for session in report.sessions):
        raise click.exceptions.Exit(_FINDINGS)
    if fail_on and not report.is_complete:
        raise _CannotReport("--fail-on cannot pass a range whose commits are not all here.")
