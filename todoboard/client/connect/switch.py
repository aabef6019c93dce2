"""Turns one of an agent's settings on, and later restores its old value."""

import json
from dataclasses import dataclass
from typing import Any

from todoboard.client.connect.files import SettingsFile

Memory = dict[str, Any]
"""What `disconnect` needs to know of the time before `connect`. Kept in our own settings."""


@dataclass(frozen=True)
class Switch:
    """A setting, and the value that means "on"."""

    name: str
    """Dotted, as in `env.NAME`."""
    on: bool | str

    def is_on(self, file: SettingsFile) -> bool:
        return bool(self.value(file) == self.on)

    def value(self, file: SettingsFile) -> Any:
        found = file.data
        for key in self.name.split("."):
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def turn_on(self, file: SettingsFile, memory: Memory) -> None:
        if self.is_on(file):
            return
        memory[self.name] = self.value(file)
        self._tables(file)[-1][self.name.rpartition(".")[2]] = self.on
        file.changes.append(f"switch the todo tool on ({self.name} = {json.dumps(self.on)})")

    def restore(self, file: SettingsFile, memory: Memory) -> None:
        """Put the old value back, if we switched the setting on and nobody has changed it since."""
        if self.name not in memory or not self.is_on(file):
            return
        keys, tables = self.name.split("."), self._tables(file)
        if memory[self.name] is not None:
            tables[-1][keys[-1]] = memory[self.name]
        else:
            for table, key in reversed(list(zip(tables, keys, strict=True))):
                del table[key]
                if table:
                    break
        file.changes.append(f"put {self.name} back as it was")

    def _tables(self, file: SettingsFile) -> list[dict[str, Any]]:
        tables = [file.data]
        for key in self.name.split(".")[:-1]:
            if key not in tables[-1]:
                tables[-1][key] = {}
            if not isinstance(tables[-1][key], dict):
                raise file.unusable(f"`{key}` is not a table of settings")
            tables.append(tables[-1][key])
        return tables
