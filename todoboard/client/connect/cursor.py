"""Connects Cursor: hooks in `hooks.json`."""

from todoboard.client.connect.files import JsonFile
from todoboard.client.connect.hook_table import Hook
from todoboard.client.connect.hooked import TIMEOUT_SECONDS, HookedSetup
from todoboard.sources.cursor import AGENT
from todoboard.sources.cursor.hooks import EVENTS


class Cursor(HookedSetup):
    agent = AGENT
    events = EVENTS.keys()
    flat_version = 1
    can_be_answered = False

    def hook(self) -> Hook:
        return {"command": self.hook_command(), "timeout": TIMEOUT_SECONDS}

    def hooks_file(self) -> JsonFile:
        return JsonFile(AGENT.home_folder() / "hooks.json")


SETUP = Cursor()
