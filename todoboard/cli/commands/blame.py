"""`todoboard blame`: the session and prompt behind a line of a file."""

import os
from collections.abc import Iterator

import click

from todoboard.audit.changes.origins import Origin
from todoboard.audit.outcome.model import STATE_LABELS
from todoboard.check.terminal import plain
from todoboard.cli.read_access import open_read_api
from todoboard.client.errors import ClientError
from todoboard.client.git.history import blame
from todoboard.client.pull_requests.lookup import origins_of

_NO_SESSION, _CANNOT_TELL = 1, 2
_MAX_LINE_DIGITS = 9
_MAKERS = {
    "agent": "The agent made this commit.",
    "person": "A person made this commit, from the session's edits.",
    "unknown": "This commit holds the session's edits.",
}


class _CannotBlame(click.ClickException):
    exit_code = _CANNOT_TELL


def _place(context: click.Context, parameter: click.Parameter, value: str) -> tuple[str, int]:
    path, _, line = value.rpartition(":")
    if not (path and line.isdecimal() and len(line) <= _MAX_LINE_DIGITS and int(line)):
        raise click.BadParameter("give a file and a line number, such as src/cart.py:12.")
    if not os.path.isfile(path):
        raise click.BadParameter(f"there is no file {path!r}.")
    return path, int(line)


@click.command("blame")
@click.argument("place", metavar="FILE:LINE", callback=_place)
def command(place: tuple[str, int]) -> None:
    """Show the session and prompt behind a line's commit.

    Needs a read key. Exits 0 if a session is behind it, 1 if none is known, and 2 if that cannot be told.
    """
    try:
        commit, path = blame(*place)
        if commit is None:
            click.echo("That line is not committed yet.")
            raise click.exceptions.Exit(_NO_SESSION)
        with open_read_api() as api:
            origins = origins_of(api, [commit], path)[commit.sha]
    except ClientError as error:
        raise _CannotBlame(plain(str(error)).plain) from None
    if commit.is_cut_off and not any(origin.edited_the_file for origin in origins):
        raise _CannotBlame("This clone is too shallow to tell the line's commit. Run `git fetch --unshallow`.")
    click.echo(plain(f"{commit.sha[:7]} {commit.subject} ({commit.author})").plain)
    if commit.is_cut_off:
        click.echo("This shallow clone ends here. The session edited the file, but the line may be older.")
    editors = [origin for origin in origins if origin.edited_the_file]
    if origins and not editors:
        click.echo("No session is known to have edited this file for that commit.")
    for origin in editors or origins:
        click.echo("\n" + "\n".join(_lines(origin)))
    if not origins:
        click.echo("No session is known to have made this commit.")
        raise click.exceptions.Exit(_NO_SESSION)


def _lines(origin: Origin) -> Iterator[str]:
    session, prompt = origin.session, origin.prompt
    rows = {
        "Session": session.title or session.session,
        "Prompt": (prompt.text or "(withheld or erased)") if prompt else "(none was reported)",
        "Commit": f"{_MAKERS[origin.commit.made_by]} {STATE_LABELS[origin.commit.state]}.",
        "URL": prompt.url if prompt else session.url or "",
    }
    return (f"{name:<8} {plain(value).plain}" for name, value in rows.items())
