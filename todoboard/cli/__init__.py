"""The `todoboard` command."""

import sys


def main() -> None:
    """The entry point. It runs `hook` directly, and every other command through click."""
    arguments = sys.argv[1:]
    # Agents wait for the hook on every tool call, and importing click alone would take longer than it may.
    if arguments[:1] == ["hook"] and not {"-h", "--help"}.intersection(arguments):
        from todoboard.client.hook import listen_and_exit, run_and_exit

        run = listen_and_exit if arguments[2:] == ["--listen"] else run_and_exit
        run(arguments[1] if len(arguments) > 1 else "")

    from todoboard.cli.group import todoboard

    todoboard(arguments, prog_name="todoboard")
