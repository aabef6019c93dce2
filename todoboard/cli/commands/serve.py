"""`todoboard serve`: runs the server."""

import atexit
import errno
import gc
import os
import socket
import sys
import threading
import webbrowser
from typing import TYPE_CHECKING, Any

import click

from todoboard.cli.hang_up import terminate_on_hang_up
from todoboard.cli.installation import installation
from todoboard.cli.serve_options import ServeOptions, serve_options
from todoboard.client import local_server
from todoboard.client.connection import own_command
from todoboard.client.errors import ClientError
from todoboard.client.running_server import RunningServer
from todoboard.server.claiming import claim_folder, require_unclaimed, take_over_when_free

if TYPE_CHECKING:
    from todoboard.config import Config

_OBJECTS_OF_A_START = 500_000


@click.command("serve")
@serve_options
@click.option("--demo", is_flag=True, help="Play scripted agents, in a project of their own.")
@click.option("--background", is_flag=True, help="Return once it is up, and leave it running until `todoboard stop`.")
def command(background: bool, **given: Any) -> None:
    """Serve the board, setting up or upgrading the data folder first."""
    gc.set_threshold(_OBJECTS_OF_A_START)  # Until the port opens. Nearly all of them stay, so collecting is in vain.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Looking for them reads every package's metadata.
    options = ServeOptions(**given)
    config = options.configure()
    try:
        if background:
            _leave_running(config, options)
        else:
            _run(options, claim_folder(config))
    except ClientError as error:
        raise click.ClickException(str(error)) from None


def _leave_running(config: "Config", options: ServeOptions) -> None:
    from todoboard.server.background import log_of, start_in_background

    require_unclaimed(config)
    click.echo(start_in_background(config.data, options.arguments), nl=False)
    click.echo(f"It runs in the background, and logs to {log_of(config.data)}. To end it, run: {own_command()} stop")


def _run(options: ServeOptions, claim: RunningServer | None) -> None:
    with installation() as config:
        listener = _listen(config.host, config.port)

        from sessions.actions.demo import clear_demo
        from sessions.actions.outdated import mark_outdated

        if claim:
            clear_demo()  # The last one's agents have stopped, and would seem to wait for ever.
            local_server.save(str(config.data), config.local_url)
        else:
            take_over_when_free(config)
        mark_outdated()
        if options.demo:
            from sessions.demo import start_demo

            start_demo(config.local_url)
        if options.watch:
            _watch_agent_folders(config)
        _greet(config)
    terminate_on_hang_up()
    if claim:
        claim.announce_ready()
    _serve(listener, options.workers, config)


def _serve(listener: socket.socket, workers: int, config: "Config") -> None:
    from django.db import connection

    connection.close()
    if workers > 1:
        from todoboard.server.workers import supervise

        return supervise(listener, workers, config.data)
    from sessions.archive.sqlite_file import checkpoint
    from todoboard.asgi import application
    from todoboard.server.daphne import Server

    Server(application, listener=listener).run()
    if not config.database_url and not checkpoint():
        click.echo(f"The database is still in use, so {config.sqlite_file}-wal holds its latest changes.", err=True)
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
