"""The options that `serve` and `service install` share."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from todoboard.config import Config

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = [
    click.option("--host", help="The address to listen on.  [default: 127.0.0.1]"),
    click.option("--port", type=click.IntRange(1, 65535), help="[default: 8765]"),
    click.option(
        "--workers", type=click.IntRange(1), default=1, help="More than one process needs PostgreSQL and Redis."
    ),
    click.option("--watch", is_flag=True, help="Also follow this user's agent folders."),
]


def serve_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True)
class ServeOptions:
    host: str | None
    port: int | None
    workers: int
    watch: bool
    demo: bool = False

    def configure(self) -> "Config":
        """Put the address into the environment, where the settings read it, and check the settings."""
        from todoboard.config import Config, ConfigError

        for variable, value in (("TODOBOARD_HOST", self.host), ("TODOBOARD_PORT", self.port)):
            if value:
                os.environ[variable] = str(value)
        try:
            config = Config.from_environment()
            config.make_data_folder()
        except ConfigError as error:
            raise click.ClickException(str(error)) from None
        if self.workers > 1 and not config.redis_url:
            raise click.ClickException("Several workers need TODOBOARD_DATABASE_URL and TODOBOARD_REDIS_URL. Set both.")
        return config

    @property
    def arguments(self) -> list[str]:
        """The options for another process, but for the address, which it gets from the environment."""
        workers = ["--workers", str(self.workers)] if self.workers > 1 else []
        return [*workers, *["--watch"] * self.watch, *["--demo"] * self.demo]
