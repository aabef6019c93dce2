"""Detects the two settings under which Gemini CLI reports nothing: an untrusted folder, and its sandbox."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from todoboard.client.connect.files import JsonFile
from todoboard.client.connect.switch import Switch
from todoboard.client.folders import client_folder
from todoboard.sources.gemini_cli import AGENT

_FOLDER_TRUST_OFF = Switch("security.folderTrust.enabled", False)
_SANDBOX = Switch("tools.sandbox", True)


def trust_cautions(settings: JsonFile) -> Iterator[str]:
    """Say that hooks need a trusted folder, and whether the current folder is one."""
    forced = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if forced == "false":
        yield "It runs no hooks in an untrusted folder, and GEMINI_CLI_TRUST_WORKSPACE=false makes every folder one."
    elif forced != "true" and not _FOLDER_TRUST_OFF.is_on(settings):
        here = Path.cwd()
        if _is_trusted(here):
            yield f"It runs no hooks in an untrusted folder. It trusts {here}."
        else:
            yield f"It runs no hooks in an untrusted folder, such as {here}. Start it there and trust the folder."


def sandbox_obstacle(settings: JsonFile) -> str | None:
    """How the sandbox stops hooks. A flag turns it on, so on macOS it is named even if no setting does."""
    choice = os.environ.get("GEMINI_SANDBOX", "").strip().lower() or _SANDBOX.value(settings)
    if isinstance(choice, dict):
        choice = choice.get("enabled") and (choice.get("command") or True)
    is_on = bool(choice) and choice not in ("0", "false")
    if sys.platform == "darwin" and (not is_on or choice in (True, "1", "true", "sandbox-exec")):
        cure = "Add that folder with --include-directories, or run `todoboard import --watch` outside the sandbox."
        sandbox = "Its macOS sandbox is on, and in there" if is_on else "In its macOS sandbox (--sandbox),"
        return f"{sandbox} hooks cannot write to the spool in {client_folder()}. {cure}"
    if is_on:
        cure = "Run `todoboard import --watch` outside it."
        return f"Its sandbox is on, and hooks in there cannot reach todoboard or its spool. {cure}"
    return None


def _is_trusted(folder: Path) -> bool:
    """As in Gemini CLI, the longest rule that covers the folder decides."""
    path = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or AGENT.home_folder() / "trustedFolders.json"
    rules = JsonFile(Path(path)).data
    covering = [
        rule
        for rule, level in rules.items()
        if folder.resolve().is_relative_to((Path(rule).parent if level == "TRUST_PARENT" else Path(rule)).resolve())
    ]
    return bool(covering) and rules[max(covering, key=len)] in ("TRUST_FOLDER", "TRUST_PARENT")
