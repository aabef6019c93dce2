"""The `todoboard` command."""

import sys


def main() -> None:
    from todoboard.cli.group import todoboard

    todoboard(sys.argv[1:], prog_name="todoboard")
