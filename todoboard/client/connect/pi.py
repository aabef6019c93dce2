"""Connects Pi: an extension file."""

from collections.abc import Iterator

from todoboard.client.connect.plugged import PluggedSetup
from todoboard.sources.pi import AGENT


class Pi(PluggedSetup):
    agent = AGENT
    folder = "extensions"
    noun = "extension"

    def cautions(self) -> Iterator[str]:
        ours = AGENT.home_folder() / self.folder / "todoboard.js"
        if all(path == ours for path in ours.parent.glob("*todo*")):
            yield (
                "It has no todo tool of its own, so cards have a plan only if an extension adds one. "
                f"Its package has one: copy examples/extensions/todo.ts to {ours.parent}."
            )


SETUP = Pi()
