"""`todoboard doctor`: diagnoses why events do not arrive."""

import click

from todoboard.client.diagnosis import diagnose

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command("doctor")
def command() -> None:
    """Explain why nothing is arriving. Exits 1 if it finds a problem."""
    healthy = True
    for finding in diagnose():
        healthy &= finding.level != "problem"
        level = click.style(f"{finding.level:<7}", fg=_COLOURS[finding.level])
        click.echo(f"{level}  {finding.subject}: {''.join(filter(str.isprintable, finding.text))}")
    raise SystemExit(0 if healthy else 1)
