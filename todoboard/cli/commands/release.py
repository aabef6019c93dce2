"""`todoboard release`: lifts the hold on a session's edits, with no server."""

import click

from todoboard.client.holding.notes import Note


@click.command("release")
@click.argument("session", required=False)
@click.option("--all", "every", is_flag=True, help="Release every session that has been refused an edit.")
def command(session: str | None, every: bool) -> None:
    """Let an agent on this machine edit without an approval, for the rest of its session.

    SESSION is the agent's own name for it. By default it is the one that was last refused an edit.
    """
    if session and every:
        raise click.UsageError("Give SESSION or --all, not both.")
    held = [note for note in Note.all() if not note.released]
    chosen = [note for note in held if note.session == session] if session else held if every else held[:1]
    if not chosen:
        known = "".join(f"\n  {_describe(note)}" for note in held)
        raise click.ClickException(f"{'That' if held else 'No'} session is {'not ' * bool(held)}being held.{known}")
    try:
        for note in chosen:
            note.release(lasting=True)
            click.echo(f"Released {_describe(note)}. Tell it to go on.")
    except OSError as error:
        raise click.ClickException(str(error)) from None
    for note in held:
        if note not in chosen:
            click.echo(f"Still held: {_describe(note)}")


def _describe(note: Note) -> str:
    return f"{note.session} ({note.source} in {note.folder})"
