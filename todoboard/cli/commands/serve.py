"""`todoboard serve`: runs the server."""

import atexit
import errno
import gc
import os
import socket
import sys
import threading
import webbrowser
from typing import TYPE_CHECKING

import click

from todoboard.cli.installation import installation
from todoboard.client import local_server

if TYPE_CHECKING:
    from todoboard.config import Config

_OBJECTS_OF_A_START = 500_000


@click.command("serve")
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(1, 65535), help="[default: 8765]")
@click.option("--workers", type=click.IntRange(1), default=1, help="More than one process needs PostgreSQL and Redis.")
@click.option("--watch", is_flag=True, help="Also follow this user's agent folders.")
@click.option("--demo", is_flag=True, help="Play scripted agents, in a project of their own.")
def command(host: str | None, port: int | None, workers: int, watch: bool, demo: bool) -> None:
    """Serve the board, setting up or upgrading the data folder first."""
    gc.set_threshold(_OBJECTS_OF_A_START)  # Until the port opens. Nearly all of them stay, so collecting is in vain.
    for variable, value in (("TODOBOARD_HOST", host), ("TODOBOARD_PORT", port)):
        if value:
            os.environ[variable] = str(value)
    with installation() as config:
        if workers > 1 and not config.redis_url:
            raise click.ClickException("Several workers need TODOBOARD_DATABASE_URL and TODOBOARD_REDIS_URL. Set both.")
        listener = _listen(config.host, config.port)

        from sessions.actions.demo import clear_demo
        from sessions.projections.rebuild import outdated_sessions, rebuild_each

        clear_demo()  # The last one's agents have stopped, and would seem to wait for ever.
        list(rebuild_each(outdated_sessions()))
        local_server.save(str(config.data), config.local_url)
        if demo:
            from sessions.demo import start_demo

            start_demo(config.local_url)
        if watch:
            _watch_agent_folders(config)
        _greet(config)
    _serve(listener, workers)


def _serve(listener: socket.socket, workers: int) -> None:
    from django.db import connection

    connection.close()
    if workers > 1:
        from todoboard.server.workers import supervise

        return supervise(listener, workers)
    from todoboard.asgi import application
    from todoboard.server.daphne import Server

    Server(application, listener=listener).run()
    return None


def _watch_agent_folders(config: "Config") -> None:
    from todoboard.client.connection import Connection
    from todoboard.client.importing.watching import watch

    saved = local_server.saved_in(str(config.data))
    if saved is None:
        raise click.ClickException(
            "This data folder holds no key to report with. Run `todoboard import --watch` instead."
        )
    stop = threading.Event()
    watcher = threading.Thread(target=watch, args=[Connection(*saved), [], stop], name="watch", daemon=True)
    watcher.start()
    # The native file watcher must leave its loop before Python shuts down.
    atexit.register(watcher.join, 3)
    atexit.register(stop.set)


def _listen(host: str, port: int) -> socket.socket:
    """Bound before anything is announced, so that a browser or an agent that comes at once simply waits."""
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise click.ClickException(
                f"Port {port} is in use. Stop what uses it, or choose another with --port."
            ) from None
        reason = error.strerror.partition(" (")[0] if error.strerror else error
        raise click.ClickException(f"Cannot listen on {host}:{port}: {reason}. Check --host and --port.") from None


def _greet(config: "Config") -> None:
    from sessions.actions.accounts import create_sign_in_link, first_owner
    from sessions.onboarding.first_steps import local_command

    origin = config.public_url or config.local_url
    click.echo(f"todoboard is at {origin} and keeps its data in {config.data}")
    owner = first_owner()
    if owner is None or owner.last_login:
        click.echo(f"For a sign-in link, run: {local_command()} login")
        return
    link = origin + create_sign_in_link(owner)
    click.echo(f"Sign in as {owner} with this link, which works once:\n\n    {link}\n")
    if _has_screen():
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    if os.environ.get("BROWSER"):
        return True
    desktop = sys.platform in ("darwin", "win32") or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(desktop) and sys.stdout.isatty()
