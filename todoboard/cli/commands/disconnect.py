"""`todoboard disconnect`: undoes `connect`."""

from typing import Any

import click

from todoboard.client import holding, last_hook, listening, settings
from todoboard.client.connect import SETUPS
from todoboard.client.connect.applying import apply
from todoboard.client.errors import ClientError
from todoboard.client.remote import setting as remote_setting
from todoboard.client.spool import Spool


@click.command("disconnect")
@click.argument("agent", type=click.Choice(list(SETUPS)))
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
def command(agent: str, dry_run: bool) -> None:
    """Undo `connect` for an agent. What the server already has stays there."""
    setup = SETUPS[agent]
    try:
        saved = settings.load()
        was_saved = agent in saved.get("agents", {})
        memory = saved.get("agents", {}).pop(agent, {})
        remote_setting.choose(saved, agent, remote_setting.OFF)
        files = setup.disconnect(memory)
        setup.remove_tool(files, memory)
        for line in apply(files, dry_run=dry_run):
            click.echo(line)
        if not dry_run:
            last_hook.forget(agent)
            holding.turn(agent, on=False)
            for spool in Spool.all():
                spool.unfollow(agent)
            if was_saved:
                _save(saved)
            listening.choose(agent, feedback=False, second_look=False)
    except (ClientError, OSError) as error:
        raise click.ClickException(str(error)) from None
    if not any(file.changes for file in files):
        click.echo(f"{setup.title} is not connected.")
    else:
        click.echo(
            "Nothing was changed." if dry_run else f"Restart any running {setup.title}, or it goes on reporting."
        )


def _save(saved: dict[str, Any]) -> None:
    """The key goes with the last agent. Limits on what is sent stay, since `import` obeys them too."""
    if not saved["agents"]:
        saved.pop("url", None)
        if saved.pop("key", None):
            click.echo("No agent is connected now, so the saved server and key are forgotten.")
        for spool in Spool.all():
            if not spool.discard_if_empty():
                click.echo(f"Undelivered events are still on their way. To give them up, delete {spool.folder}.")
    settings.save(saved)
