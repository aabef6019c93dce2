"""Held edits: an agent may read and plan, but not write, until its plan is approved. See docs/held-edits.md.

This module is the switch, which every hook reads. It is a file and not one of the settings, so that edits stay held
even if those cannot be read.
"""

import os

from todoboard.client.folders import client_folder, write_private


def is_on(agent: str) -> bool:
    """Whether an agent was connected with `--hold-edits`."""
    return os.path.exists(_switch(agent))


def turn(agent: str, *, on: bool | None) -> None:
    """Hold an agent's edits from its next call, or stop doing so. None leaves it as it was."""
    if on:
        write_private(_switch(agent), "")
    elif on is False and is_on(agent):
        from todoboard.client.holding.notes import Note

        os.unlink(_switch(agent))
        for note in Note.all():
            if note.source == agent:
                note.release(lasting=False)


def describe(agent: str) -> str:
    """A sentence to append to others if an agent's edits are held, or else ""."""
    return " Its edits are held until its plan is approved; `todoboard release` lifts that." if is_on(agent) else ""


def _switch(agent: str) -> str:
    return os.path.join(client_folder(), f"hold-edits-{agent}")
