"""`todoboard hook`: the help text only, since `cli.main` runs the hook without click."""

import click

from todoboard.client.hook import listen_and_exit, run_and_exit
from todoboard.sources.agents import AGENT_NAMES


@click.command("hook")
@click.argument("agent", type=click.Choice(AGENT_NAMES))
@click.option("--listen", is_flag=True, help="Wait for a message from the board, to wake an idle agent with it.")
def command(agent: str, listen: bool) -> None:
    """Report one hook payload from standard input.

    This is what `connect` has an agent run. It waits for the board only where `connect` was told to let it,
    and no failure gives an exit status other than 0.
    """
    (listen_and_exit if listen else run_and_exit)(agent)
