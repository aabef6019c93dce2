"""Edits the `hooks` table that Claude Code, Codex and Gemini CLI lay out alike, leaving others' entries alone."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from todoboard.client.connect.files import JsonFile

Hook = dict[str, Any]


class HookTable:
    """todoboard's entries in one settings file's `hooks` table."""

    def __init__(self, file: JsonFile, agent: str) -> None:
        self._file = file
        # Any installation's hook is ours, so that connecting again from a new place replaces it.
        self._our_command = re.compile(rf"todoboard(?:\.exe)?['\"]? hook {re.escape(agent)}$")
        if not isinstance(file.data.get("hooks", {}), dict):
            raise file.unusable("`hooks` is not an object")

    def commands(self) -> dict[str, str]:
        """Our command for each event that has one."""
        return {event: hook["command"] for event in self._table for _, hook in self._ours(event)}

    def install(self, events: Iterable[str], hook: Hook) -> None:
        """Add our hook to each event. A correct entry is left alone, or Codex would ask to trust it again."""
        changed = []
        for event in events:
            groups = self._file.data.setdefault("hooks", {}).setdefault(event, [])
            if not isinstance(groups, list):
                raise self._file.unusable(f"`hooks.{event}` is not a list")
            present = [known for _, known in self._ours(event)]
            if not present:
                groups.append({"hooks": [dict(hook)]})
            elif all(known["command"] == hook["command"] for known in present):
                continue
            for known in present:
                known["command"] = hook["command"]
            changed.append(event)
        if changed:
            self._file.changes.append(f"run `{hook['command']}` on {', '.join(changed)}")

    def remove(self) -> None:
        """Remove our hook from every event."""
        events = list(self.commands())
        for event in events:
            for group, hook in list(self._ours(event)):
                group["hooks"].remove(hook)
                if not group["hooks"]:
                    self._table[event].remove(group)
            if not self._table[event]:
                del self._table[event]
        if events:
            if not self._table:
                del self._file.data["hooks"]
            self._file.changes.append(f"remove todoboard's hook from {len(events)} events")

    @property
    def _table(self) -> dict[str, Any]:
        table: dict[str, Any] = self._file.data.get("hooks", {})
        return table

    def _ours(self, event: str) -> Iterator[tuple[dict[str, Any], Hook]]:
        for group in _objects(self._table[event]):
            for hook in _objects(group.get("hooks")):
                if self._our_command.search(str(hook.get("command"))):
                    yield group, hook


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
