"""An agent's own settings files: read, changed in memory, and written back with a backup."""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from todoboard.client.errors import ClientError

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_BACKUP = ".todoboard-backup"


class SettingsFile:
    """Plain text, which is all ours. Subclasses parse it into `data`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.changes: list[str] = []
        """What was done to `data`, in words."""
        self.holds_key = False
        self.original = _read(path)
        try:
            self.data = self.parse(self.original or "")
        except ValueError as error:
            raise self.unusable(str(error)) from None

    def parse(self, text: str) -> Any:
        return text

    def render(self) -> str:
        return str(self.data)

    @property
    def needs_backup(self) -> bool:
        return self.original is not None

    @property
    def loses_comments(self) -> bool:
        return False

    def unusable(self, reason: str) -> ClientError:
        return ClientError(f"Cannot use {self.path}: {reason}. Nothing was changed. Mend it, then try again.")

    def save(self) -> Path | None:
        """Write the file, or remove it if nothing is left in it. Returns the backup, if one was made."""
        earlier = next((text for text in self._backups() if self._says_the_same(text)), None)
        backup = self._back_up() if self.needs_backup else None
        if self.holds_key:
            _replace(self.path, self.render(), private=True)
        elif earlier is not None:  # Back where it once was, so its layout and comments can come back too.
            _replace(self.path, earlier)
        elif self.data or self.path.is_symlink():
            _replace(self.path, self.render())
        else:
            self.path.unlink(missing_ok=True)
        return backup

    def _says_the_same(self, text: str) -> bool:
        return False

    def _backup_paths(self) -> list[Path]:
        """The first backup is never overwritten; the second is from before the latest change."""
        return [self.path.with_name(self.path.name + suffix) for suffix in (_BACKUP, f"{_BACKUP}-latest")]

    def _backups(self) -> Iterator[str]:
        return (text for path in reversed(self._backup_paths()) if (text := _read(path)) is not None)

    def _back_up(self) -> Path:
        first, latest = self._backup_paths()
        backup = latest if first.exists() else first
        _replace(backup, self.original or "")
        return backup


class JsonFile(SettingsFile):
    def parse(self, text: str) -> dict[str, Any]:
        data = json.loads(_without_comments(text).strip() or "{}")
        if not isinstance(data, dict):
            raise ValueError("it is not a JSON object")
        return data

    def render(self) -> str:
        indent = re.search(r"^[ \t]+", self.original or "", re.MULTILINE)
        return json.dumps(self.data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"

    @property
    def loses_comments(self) -> bool:
        return _without_comments(self.original or "") != (self.original or "").lstrip("\ufeff")

    def _says_the_same(self, text: str) -> bool:
        try:
            return bool(self.parse(text) == self.data)
        except ValueError:
            return False


class TomlFile(SettingsFile):
    def parse(self, text: str) -> dict[str, Any]:
        return tomllib.loads(text.lstrip("\ufeff"))

    def render(self) -> str:
        return self._edited() or tomlkit.dumps(self.data)

    @property
    def loses_comments(self) -> bool:
        return self._edited() is None and "#" in (self.original or "")

    def _edited(self) -> str | None:
        """The original with our edits. tomlkit can misplace a table among dotted keys, so each try is read back."""
        for inline in (False, True):
            with suppress(ValueError, LookupError, TOMLKitError):
                document = tomlkit.parse((self.original or "").lstrip("\ufeff"))
                _edit(document, self.parse(self.original or ""), self.data, inline)
                if tomllib.loads(text := tomlkit.dumps(document)) == self.data:
                    return text
        return None

    def _says_the_same(self, text: str) -> bool:
        return text.split() == self.render().split()


def _edit(table: Any, old: dict[str, Any], new: dict[str, Any], inline: bool) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _edit(table[key], old[key], value, inline)
        elif isinstance(value, dict) and inline:
            (braces := tomlkit.inline_table()).update(value)
            table[key] = braces
        elif value != old.get(key):
            table[key] = value


def _without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or "", text.lstrip("\ufeff"))


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except (OSError, UnicodeDecodeError) as error:
        raise ClientError(f"Cannot read {path}: {error}. Nothing was changed.") from None


def _replace(path: Path, text: str, *, private: bool = False) -> None:
    """In one step, through any link to a dotfiles folder, and keeping the mode. New files are private."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f"{target.name}.{os.getpid()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(0o600)
        draft.write_bytes(text.encode(errors="backslashreplace"))
        if target.exists() and not private:
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if os.path.exists(draft):
            draft.unlink()
        raise ClientError(f"Cannot write {path}: {error.strerror}. Make it writable, then try again.") from None
