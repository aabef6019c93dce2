"""Adds and removes todoboard's entry among an agent's MCP servers."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from todoboard.client.connect.files import SettingsFile
from todoboard.client.connection import Connection
from todoboard.tools.mcp_names import SERVER_NAME

_OUR_ADDRESS = re.compile(r"https?://.+/mcp/\w+")


@dataclass(frozen=True)
class McpEntry:
    open_file: Callable[[], SettingsFile]
    table: str
    """Where that file keeps its MCP servers."""
    shape: Callable[[str, dict[str, str]], dict[str, Any]]
    """Makes the entry from the address and the headers."""

    def install(self, files: list[SettingsFile], style: str, connection: Connection) -> None:
        file = self._file_among(files)
        servers = file.data.setdefault(self.table, {})
        if not isinstance(servers, dict):
            raise file.unusable(f"`{self.table}` is not a table of servers")
        present = servers.get(SERVER_NAME, {})
        if present != {} and not _is_ours(present):
            raise file.unusable(f"`{self.table}.{SERVER_NAME}` is some other server")
        url = f"{connection.url}/mcp/{style}"
        wanted = present | self.shape(url, {"Authorization": f"Bearer {connection.key}"})
        if wanted != present:
            servers[SERVER_NAME] = wanted
            file.holds_key = True
            file.changes.append(f"add the MCP server {url}, with the write key; only you can read the file now")

    def remove(self, files: list[SettingsFile]) -> None:
        file = self._file_among(files)
        servers = file.data.get(self.table)
        if isinstance(servers, dict) and _is_ours(servers.get(SERVER_NAME)):
            del servers[SERVER_NAME]
            if not servers:
                del file.data[self.table]
            file.changes.append("remove todoboard's MCP server")

    def is_current(self, style: str, connection: Connection) -> bool:
        files: list[SettingsFile] = []
        self.install(files, style, connection)
        return not files[0].changes

    def _file_among(self, files: list[SettingsFile]) -> SettingsFile:
        """It may be the file that holds the hooks, and has changes waiting."""
        ours = self.open_file()
        if not (opened := [file for file in files if file.path == ours.path]):
            files.append(ours)
        return opened[0] if opened else ours


def gemini_style_entry(open_file: Callable[[], SettingsFile]) -> McpEntry:
    """The entry for Gemini CLI and its fork, Qwen Code. Without `trust`, they would ask before each call."""
    return McpEntry(open_file, "mcpServers", lambda url, headers: {"httpUrl": url, "headers": headers, "trust": True})


def _is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and any(_OUR_ADDRESS.fullmatch(str(value)) for value in entry.values())
