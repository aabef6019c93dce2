"""The checks behind `todoboard doctor`, which follow an event's path from the agent's settings to the server."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from todoboard.client import holding, last_hook, listening, settings
from todoboard.client.connect import SETUPS
from todoboard.client.connect.setup import TOOL, AgentSetup
from todoboard.client.connection import Connection, find_connection, own_command
from todoboard.client.delivery import Delivery
from todoboard.client.errors import ClientError
from todoboard.client.privacy import Privacy
from todoboard.client.remote import setting as remote_setting
from todoboard.client.sender.status import Status
from todoboard.client.spool import Spool
from todoboard.client.waking import wake_sender

_CHECK_SECONDS = 5
_DRAIN_SECONDS = 7


@dataclass(frozen=True)
class Finding:
    """One line of `doctor`'s output."""

    level: Literal["ok", "note", "problem"]
    subject: str
    text: str


def diagnose() -> Iterator[Finding]:
    """Check the settings, the server, each connected agent and each spool."""
    try:
        privacy = Privacy.load()
    except ClientError as error:
        yield Finding("problem", "Settings", str(error))
        return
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
        yield from _spool(spool, working)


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
    when, outcome = _ago(latest[0]), latest[1]
    if outcome == last_hook.SPOOLED:
        choices = listening.describe(setup.name) + holding.describe(setup.name)
        return Finding("ok", setup.title, f"Connected. Its last hook ran {when}. {choices}")
    if outcome == last_hook.OUTSIDE_FOLDERS:
        cure = "`connect` with --only or --everywhere changes them."
        return Finding("note", setup.title, f"Its last hook, {when}, ran outside the chosen folders. {cure}")
    return Finding("problem", setup.title, f"Its last hook, {when}, failed: {outcome}")


def _spool(spool: Spool, working: Connection | None) -> Iterator[Finding]:
    destination = spool.connection()
    if spool.records():
        wake_sender(spool)
        deadline = time.monotonic() + (_DRAIN_SECONDS if destination == working else 0)
        while spool.records() and time.monotonic() < deadline:
            time.sleep(0.1)
    status = Status.load(spool)
    if waiting := len(spool.records()):
        why = status.error or f"See {spool.log_path}."
        ending = f"They are kept; to give them up, delete {spool.folder}."
        yield Finding("problem", "Spool", f"{_some(waiting, 'record')} not yet at {destination.url}. {why} {ending}")
    elif destination == working and status.delivered_at:
        yield Finding("ok", "Spool", f"Empty. The last delivery was {_ago(status.delivered_at)}.")
    if status.rejected:
        text = f"{destination.url} has rejected {_some(status.rejected, 'event')}. The latest: {status.last_rejection}"
        yield Finding("note", "Spool", text)
    if status.dropped:
        cure = f"`{own_command()} import` fills the gap from transcripts."
        yield Finding("note", "Spool", f"It was full once, and dropped its {status.dropped} oldest records. {cure}")


def _ago(moment: float) -> str:
    seconds = max(time.time() - moment, 0)
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit} ago"
    return f"{seconds:.0f} s ago"


def _some(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
