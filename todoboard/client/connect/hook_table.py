"""Edits the `hooks` table that most agents' settings have, leaving others' entries alone."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from todoboard.client.connect.files import JsonFile
from todoboard.sources.hooks.report import mappings

Hook = dict[str, Any]

_COMMAND_FIELDS = ("command", "args", "shell", "bash", "powershell")


class HookTable:
    """todoboard's entries in one settings file's `hooks` table.

    Each event has a list of groups with their own `hooks`, as in Claude Code. A `flat` table has no groups.
    `run` is what follows `todoboard hook` in the entries' command.
    """

    def __init__(self, file: JsonFile, run: str, *, flat: bool = False) -> None:
        self._file = file
        self._flat = flat
        # Any installation's hook is ours, so that connecting again from a new place replaces it.
        self._our_command = re.compile(rf"todoboard(?:\.exe)?['\"]? hook {re.escape(run)}(?: \|\| true)?$")
        if not isinstance(file.data.get("hooks", {}), dict):
            raise file.unusable("`hooks` is not an object")

    def hooks(self) -> dict[str, Hook]:
        """Our entry for each event that has one."""
        return {event: hook for event in self._table for _, hook in self._ours(event)}

    def install(self, events: Iterable[str], hook: Hook) -> None:
        """Add our hook to each event. A correct entry is left alone, or Codex would ask to trust it again."""
        changed, wanted = [], _command_fields(hook)
        for event in events:
            entries = self._file.data.setdefault("hooks", {}).setdefault(event, [])
            if not isinstance(entries, list):
                raise self._file.unusable(f"`hooks.{event}` is not a list")
            present = [known for _, known in self._ours(event)]
            if not present:
                entries.append(dict(hook) if self._flat else {"hooks": [dict(hook)]})
            elif all(_command_fields(known) == wanted for known in present):
                continue
            for known in present:
                for name in _command_fields(known).keys() - wanted.keys():
                    del known[name]
                known.update(wanted)
            changed.append(event)
        if changed:
            self._file.changes.append(f"run `{command_of(hook)}` on {', '.join(changed)}")

    def set_timeout(self, events: Iterable[str], field: str, timeout: int | None) -> None:
        """Set how long the agent lets our hook run on these events. None leaves it to the agent."""
        changed = []
        for event in events:
            for hook in [hook for _, hook in self._ours(event) if hook.get(field) != timeout]:
                if timeout is None:
                    del hook[field]
                else:
                    hook[field] = timeout
                changed.append(event)
        if changed:
            self._file.changes.append(f"set the hook's {field} to {timeout or 'the default'} on {', '.join(changed)}")

    def remove(self, only: Collection[str] | None = None) -> None:
        """Remove our hook from every event, or from these."""
        events = [event for event in self.hooks() if only is None or event in only]
        for event in events:
            for group, hook in list(self._ours(event)):
                group["hooks"].remove(hook)
                if not group["hooks"] and not self._flat:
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
        for group in [{"hooks": self._table[event]}] if self._flat else mappings(self._table[event]):
            for hook in mappings(group.get("hooks")):
                if self._our_command.search(command_of(hook)):
                    yield group, hook


def command_of(hook: Hook) -> str:
    """What an entry runs, as one line."""
    arguments = hook["args"] if isinstance(hook.get("args"), list) else []
    return " ".join(map(str, [hook.get("command") or hook.get("bash"), *arguments]))


def without_commands(settings: Any) -> Any:
    """A copy of settings that says where hooks run and with what options, but not which program they run."""
    if isinstance(settings, dict):
        return {name: without_commands(value) for name, value in settings.items() if name not in _COMMAND_FIELDS}
    return list(map(without_commands, settings)) if isinstance(settings, list) else settings


def _command_fields(hook: Hook) -> Hook:
    return {name: hook[name] for name in _COMMAND_FIELDS if name in hook}
