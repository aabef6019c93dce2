"""`todoboard connect`: sets an agent up to report."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from todoboard.client import holding, last_hook, listening, local_server, settings
from todoboard.client.connect import SETUPS
from todoboard.client.connect.applying import apply
from todoboard.client.connect.files import SettingsFile
from todoboard.client.connect.setup import TOOL, AgentSetup
from todoboard.client.connection import Connection, find_connection, own_command
from todoboard.client.diagnosis import check_server, describe_privacy
from todoboard.client.errors import ClientError, NoConnectionError, ServerAwayError
from todoboard.client.privacy import Privacy
from todoboard.client.remote import setting as remote_setting
from todoboard.tools.styles import STYLES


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
@click.option(
    "--tool",
    type=click.Choice([*STYLES, "none"]),
    help="Give the agent todoboard's todo tool in this style, by MCP, and do not switch its own on.",
)
@click.option("--feedback/--no-feedback", default=None, help="Pass on the comments that reviewers mark for the agent.")
@click.option(
    "--second-look/--no-second-look",
    default=None,
    help="Before the agent stops, tell it once of a dropped step or an unproved check.",
)
@click.option(
    "--remote",
    type=click.Choice([remote_setting.ME, remote_setting.TEAM, remote_setting.OFF]),
    is_flag=False,
    flag_value=remote_setting.ME,
    help="Let the board answer this agent's prompts and send it messages: you (the default), or reviewers too.",
)
@click.option(
    "--hold-edits/--no-hold-edits", default=None, help="Refuse the agent's edits until a reviewer approves its plan."
)
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
def command(
    agent: str,
    url: str | None,
    key: str | None,
    folders: tuple[Path, ...],
    everywhere: bool,
    content: bool | None,
    todo_tool: bool,
    tool: str | None,
    feedback: bool | None,
    second_look: bool | None,
    remote: str | None,
    hold_edits: bool | None,
    dry_run: bool,
) -> None:
    """Have an agent report to the board. Safe to repeat.

    The server and the limits on what is sent are remembered, and hold for all of this user's agents.
    """
    if folders and everywhere:
        raise click.UsageError("Give --only or --everywhere, not both.")
    setup = SETUPS[agent]
    if hold_edits and not setup.agent.call_event:
        raise click.ClickException(f"The edits of {setup.title} cannot be held. Nothing was changed.")
    try:
        saved = settings.load()
        earlier = _server_in(saved)
        steps = _choose_server(saved, url, key)
        steps += _distrust_new_server(saved, earlier, spared=agent if remote else None)
        _choose_limits(saved, folders, everywhere, content)
        _choose_remote(setup, saved, remote)
        files = _set_up(setup, saved, tool, todo_tool, lambda: find_connection(url, key))
        holds = holding.is_on(agent) if hold_edits is None else hold_edits
        setup.fit_listener(files, is_on=holds or bool(remote_setting.who_may_answer(agent, saved)))
        changed = any(file.changes for file in files)
        if not dry_run:  # The limits first, so that no hook runs without them.
            settings.save(saved)
            listening.choose(agent, feedback=feedback, second_look=second_look)
            holding.turn(agent, on=hold_edits)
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
    if not dry_run:
        click.echo(f"{listening.describe(agent)}{holding.describe(agent)}")
    click.echo(remote_setting.describe(agent, saved))
    if steps:
        click.echo("\n".join(["Still to do:", *(f"  - {step}" for step in steps)]))
    click.echo("Nothing was changed." if dry_run else f"If nothing arrives, run `{own_command()} doctor`.")


def _choose_limits(saved: dict[str, Any], folders: tuple[Path, ...], everywhere: bool, content: bool | None) -> None:
    if folders or everywhere:
        saved["folders"] = [str(folder) for folder in folders]
    if content is not None:
        saved["content"] = content


def _choose_remote(setup: AgentSetup, saved: dict[str, Any], who: str | None) -> None:
    if who not in (None, remote_setting.OFF) and not setup.can_be_answered:
        raise ClientError(f"{setup.title} cannot be answered from the board. Nothing was changed.")
    remote_setting.choose(saved, setup.name, who)


def _server_in(saved: dict[str, Any]) -> tuple[str, str] | None:
    return (saved["url"], saved["key"]) if saved.get("url") and saved.get("key") else local_server.load()


def _distrust_new_server(saved: dict[str, Any], earlier: tuple[str, str] | None, spared: str | None) -> list[str]:
    """One server serves all agents, and leave to answer them was given to the old one. A new key or port is no move."""
    current = _server_in(saved)
    if not (earlier and current) or set(earlier) & set(current):
        return []
    answered = [name for name in SETUPS if name != spared and remote_setting.who_may_answer(name, saved)]
    for name in answered:
        remote_setting.choose(saved, name, remote_setting.OFF)
    return [f"To let the new server answer {name}, run `{own_command()} connect {name} --remote`." for name in answered]


def _set_up(
    setup: AgentSetup, saved: dict[str, Any], tool: str | None, todo_tool: bool, connection: Callable[[], Connection]
) -> list[SettingsFile]:
    """An earlier --tool stays, with its address and key brought up to date."""
    memory = saved.setdefault("agents", {}).setdefault(setup.name, {})
    if style := None if tool == "none" else tool or memory.get(TOOL):
        memory[TOOL] = style
    files = setup.connect(memory, todo_tool=todo_tool and not style)
    setup.fit_remote(files, is_on=bool(remote_setting.who_may_answer(setup.name, saved)))
    if style:
        setup.add_tool(files, memory, style, connection())
    else:
        setup.remove_tool(files, memory)
    if saved.get("folders") and (served := [name for name, known in saved["agents"].items() if TOOL in known]):
        raise ClientError(
            "An MCP server gets the plans of sessions in every folder, so --tool and --only do not go together. "
            f"Connect with --everywhere, or connect {served[0]} with --tool none. Nothing was changed."
        )
    return files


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
