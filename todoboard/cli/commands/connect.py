import os
from pathlib import Path
from typing import Any

import click

from todoboard.client import last_hook, local_server, settings
from todoboard.client.agents import SETUPS
from todoboard.client.agents.applying import apply
from todoboard.client.connection import Connection, find_connection, own_command
from todoboard.client.diagnosis import check_server, describe_privacy
from todoboard.client.errors import ClientError, NoConnectionError, ServerAwayError
from todoboard.client.privacy import Privacy


@click.command("connect")
@click.argument("agent", type=click.Choice(list(SETUPS)))
@click.option("--url", help="The server's address. Not needed for a server on this machine.")
@click.option("--key", help="A write key. TODOBOARD_KEY keeps it out of your shell's history.")
@click.option(
    "--only",
    "folders",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Report only sessions in this folder or below it. May be repeated.",
)
@click.option("--everywhere", is_flag=True, help="Lift an earlier --only.")
@click.option("--content/--no-content", default=None, help="Without content, only plans and call names are sent.")
@click.option("--todo-tool/--no-todo-tool", default=True, help="Switch the agent's todo tool on, or leave it as it is.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
def command(
    agent: str,
    url: str | None,
    key: str | None,
    folders: tuple[Path, ...],
    everywhere: bool,
    content: bool | None,
    todo_tool: bool,
    dry_run: bool,
) -> None:
    """Have an agent report to the board. Safe to repeat.

    The server and the limits on what is sent are remembered, and hold for all of this user's agents.
    """
    if folders and everywhere:
        raise click.UsageError("Give --only or --everywhere, not both.")
    setup = SETUPS[agent]
    try:
        saved = settings.load()
        steps = _choose_server(saved, url, key)
        if folders or everywhere:
            saved["folders"] = [str(folder) for folder in folders]
        if content is not None:
            saved["content"] = content
        files = setup.connect(saved.setdefault("agents", {}).setdefault(agent, {}), todo_tool=todo_tool)
        changed = any(file.changes for file in files)
        if not dry_run:  # The limits first, so that no hook runs without them.
            settings.save(saved)
            if changed:
                last_hook.forget(agent)
        for line in apply(files, dry_run=dry_run):
            click.echo(line)
        steps += setup.next_steps() if changed else []
        steps += setup.faults() if not dry_run else []
    except (ClientError, OSError) as error:
        raise click.ClickException(str(error)) from None
    if not changed:
        click.echo(f"{setup.title} is already connected.")
    click.echo(f"Sending: {describe_privacy(Privacy.of(saved))}")
    if steps:
        click.echo("\n".join(["Still to do:", *(f"  - {step}" for step in steps)]))
    click.echo("Nothing was changed." if dry_run else f"If nothing arrives, run `{own_command()} doctor`.")


def _choose_server(saved: dict[str, Any], url: str | None, key: str | None) -> list[str]:
    """Put the server in `saved`, and return what is left to do about it. A refused key stops everything."""
    try:
        connection = find_connection(url, key)
    except NoConnectionError as error:
        if url or key or os.environ.get("TODOBOARD_URL"):
            raise
        return [f"{error} Until then, nothing is recorded."]
    local = local_server.load()
    # A local server is looked up afresh, as its port may change. But an agent may not have TODOBOARD_DATA.
    if local and connection == Connection(*local) and not os.environ.get("TODOBOARD_DATA"):
        saved.pop("url", None)
        saved.pop("key", None)
    else:
        saved.update(url=connection.url, key=connection.key)
    try:
        check_server(connection)
    except ServerAwayError as error:
        return [f"{error} Events wait on this machine until it answers."]
    click.echo(f"Server: {connection.url}")
    return []
