"""The entry point for `python -m todoboard`."""

from todoboard.cli import main

main()
