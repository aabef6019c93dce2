"""The checks behind `todoboard doctor`, which follow an event's path from the agent's settings to the server."""

from collections.abc import Iterator

from todoboard.client import holding, last_hook, listening, settings
from todoboard.client.connect import SETUPS
from todoboard.client.connect.setup import TOOL, AgentSetup
from todoboard.client.connection import Connection, find_connection, own_command
from todoboard.client.delivery import Delivery
from todoboard.client.errors import ClientError
from todoboard.client.findings import Finding, ago
from todoboard.client.privacy import Privacy
from todoboard.client.remote import setting as remote_setting
from todoboard.client.sender.diagnosis import diagnose_spool
from todoboard.client.service.diagnosis import diagnose_board
from todoboard.client.spool import Spool

_CHECK_SECONDS = 5


def diagnose() -> Iterator[Finding]:
    """Check the settings, the server, each connected agent and each spool."""
    try:
        privacy = Privacy.load()
    except ClientError as error:
        yield Finding("problem", "Settings", str(error))
        return
    yield from diagnose_board()
    working: Connection | None = None
    try:
        check_server(connection := find_connection())
        working = connection
        yield Finding("ok", "Server", f"{connection.url} answers and takes the key.")
    except ClientError as error:
        yield Finding("problem", "Server", str(error))
    yield Finding("note" if privacy.folders or not privacy.content else "ok", "Sending", describe_privacy(privacy))
    agents = [finding for setup in SETUPS.values() for finding in _agent(setup)]
    cure = f"Run `{own_command()} connect AGENT`, with one of {', '.join(SETUPS)}."
    yield from agents or [Finding("note", "Agents", f"None is connected. {cure}")]
    for spool in Spool.all():
        yield from diagnose_spool(spool, working)


def check_server(connection: Connection) -> None:
    """Raise `ClientError` unless the server answers and accepts the key."""
    with Delivery(connection, patience=0, timeout=_CHECK_SECONDS) as delivery:
        delivery.check()


def describe_privacy(privacy: Privacy) -> str:
    """One sentence on what is sent, and from which folders."""
    what = "Plans, messages and calls" if privacy.content else "Plans and call names without content"
    return f"{what}, from {'sessions in ' + ', '.join(privacy.folders) if privacy.folders else 'every folder'}."


def _agent(setup: AgentSetup) -> Iterator[Finding]:
    try:
        if not setup.is_connected():
            if setup.name in settings.load().get("agents", {}):
                yield Finding("problem", setup.title, f"It was connected, but its hooks are gone. {setup.reconnect}")
            return
        yield from (Finding("problem", setup.title, fault) for fault in setup.faults())
        if remote_setting.who_may_answer(setup.name):
            yield from (Finding("problem", setup.title, fault) for fault in setup.remote_faults())
        yield from (Finding("note", setup.title, caution) for caution in setup.cautions())
        if style := settings.load().get("agents", {}).get(setup.name, {}).get(TOOL):
            if not setup.mcp_entry().is_current(style, find_connection()):
                cause = "Its todo tool's MCP server is missing, or has an old address or key."
                yield Finding("problem", setup.title, f"{cause} {setup.reconnect}")
        elif setup.lacks_todo_tool():
            yield Finding("note", setup.title, f"Its todo tool is off, so cards may have no plan. {setup.reconnect}")
    except ClientError as error:
        yield Finding("problem", setup.title, str(error))
        return
    yield _latest_hook(setup)
    if remote_setting.who_may_answer(setup.name):
        yield Finding("note", setup.title, remote_setting.describe(setup.name))


def _latest_hook(setup: AgentSetup) -> Finding:
    if (latest := last_hook.read(setup.name)) is None:
        return Finding("note", setup.title, f"Connected, but no hook has run yet. {' '.join(setup.next_steps())}")
    when, outcome = ago(latest[0]), latest[1]
    if outcome == last_hook.SPOOLED:
        choices = listening.describe(setup.name) + holding.describe(setup.name)
        return Finding("ok", setup.title, f"Connected. Its last hook ran {when}. {choices}")
    if outcome == last_hook.OUTSIDE_FOLDERS:
        cure = "`connect` with --only or --everywhere changes them."
        return Finding("note", setup.title, f"Its last hook, {when}, ran outside the chosen folders. {cure}")
    return Finding("problem", setup.title, f"Its last hook, {when}, failed: {outcome}")
