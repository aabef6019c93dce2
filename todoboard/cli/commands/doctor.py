"""`todoboard doctor`: diagnoses why events do not arrive."""

import click

from todoboard.audit.findings import counted
from todoboard.client.connection import find_connection
from todoboard.client.diagnosis import diagnose
from todoboard.client.errors import ClientError
from todoboard.client.findings import Finding
from todoboard.client.sender.resending import resend

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command("doctor")
@click.option("--resend", "spool", metavar="SPOOL", help="Send an old key's backlog with the current key.")
def command(spool: str | None) -> None:
    """Explain why nothing is arriving. Exits 1 if it finds a problem."""
    healthy = True
    for finding in [_resend(spool)] if spool else diagnose():
        healthy &= finding.level != "problem"
        level = click.style(f"{finding.level:<7}", fg=_COLOURS[finding.level])
        click.echo(f"{level}  {finding.subject}: {''.join(filter(str.isprintable, finding.text))}")
    raise SystemExit(0 if healthy else 1)


def _resend(spool: str) -> Finding:
    try:
        resent = resend(spool, connection := find_connection())
    except ClientError as error:
        return Finding("problem", "Spool", str(error))
    text = f"Sent {counted(resent.sent, 'record')} to {connection.url}."
    if resent.damaged:
        text += f" Dropped {counted(resent.damaged, 'damaged record')}."
    if resent.kept:
        text += f" Kept {counted(resent.kept, 'record')} that it rejected. The latest: {resent.last_rejection}"
    return Finding("problem" if resent.kept else "note" if resent.damaged else "ok", "Spool", text)
