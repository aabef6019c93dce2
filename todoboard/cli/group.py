"""Finds the commands, and imports only the one that runs: most need no Django."""

import pkgutil
from importlib import import_module

import click

from todoboard.cli import commands

_MODULES = {module.name.rstrip("_"): module.name for module in pkgutil.iter_modules(commands.__path__)}


class LazyGroup(click.Group):
    """A click group that imports a command's module only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = import_module(f"{commands.__name__}.{_MODULES[cmd_name]}").command
        return command


@click.group(cls=LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="todoboard")
@click.pass_context
def todoboard(context: click.Context) -> None:
    """A live board for AI agent sessions. With no command, serves."""
    if context.invoked_subcommand is None:
        from todoboard.cli.commands import serve

        context.invoke(serve.command)
