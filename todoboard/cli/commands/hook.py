"""`todoboard hook`: the help text only, since `cli.main` runs the hook without click."""

import click

from todoboard.client.hook import run_and_exit
from todoboard.sources.agents import AGENT_NAMES


@click.command("hook")
@click.argument("agent", type=click.Choice(AGENT_NAMES))
def command(agent: str) -> None:
    """Report one hook payload from standard input.

    This is what `connect` has an agent run. It never waits for the server, and always exits 0.
    """
    run_and_exit(agent)
