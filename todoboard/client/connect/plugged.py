"""The base class for connecting an agent that has no hooks, through a JavaScript plugin that runs ours."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files

from todoboard.client.connect.files import SettingsFile
from todoboard.client.connect.setup import AgentSetup
from todoboard.client.connect.switch import Memory
from todoboard.client.connection import own_arguments, own_command

_MARK = "// Written by `todoboard connect "
_COMMAND = re.compile(r"^const COMMAND = (\[.*\]);$", re.MULTILINE)
_SHARED_IMPORT = re.compile(r'^import \{[\w, ]*+\} from "\./shared\.js";\n', re.MULTILINE)


class PluggedSetup(AgentSetup):
    """Installs `NAME.js` from this package, with this installation's command in it."""

    folder: str
    """The folder in the agent's home from which it loads plugins."""
    noun = "plugin"

    def connect(self, memory: Memory, *, todo_tool: bool) -> list[SettingsFile]:
        file, wanted = self._file(), self._with_command(json.dumps([*own_arguments(), "hook", self.name]))
        if file.data != wanted:
            file.data = wanted
            file.changes.append(f"install the {self.noun}, which runs `{own_command(full_path=True)} hook {self.name}`")
        return [file]

    def disconnect(self, memory: Memory) -> list[SettingsFile]:
        file = self._file()
        if file.data.startswith(_MARK):
            file.data = ""
            file.changes.append(f"remove the {self.noun}")
        return [file]

    def is_connected(self) -> bool:
        return bool(self._file().data.startswith(_MARK))

    def faults(self) -> Iterator[str]:
        file = self._file()
        command = _COMMAND.search(file.data)
        if not command or file.data != self._with_command(command[1]):
            yield f"{file.path} was edited, or is from another version. {self.reconnect}"
        elif program := re.match(r'\[("(?:[^"\\]|\\.)*")', command[1]):
            yield from self.program_faults(json.loads(program[1]))

    def _file(self) -> SettingsFile:
        return _PluginFile(self.agent.home_folder() / self.folder / "todoboard.js")

    def _with_command(self, command: str) -> str:
        """One file, since the agent would load a second as a plugin too."""
        own, shared = (files(__package__).joinpath(f"{name}.js").read_text("utf-8") for name in (self.name, "shared"))
        template = _SHARED_IMPORT.sub(lambda _: shared.partition("\n")[2].replace("\nexport ", "\n"), own)
        return _COMMAND.sub(lambda _: f"const COMMAND = {command};", template)


class _PluginFile(SettingsFile):
    @property
    def needs_backup(self) -> bool:
        return super().needs_backup and not self.text.startswith(_MARK)
