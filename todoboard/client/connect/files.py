"""An agent's own settings files: read, changed in memory, and written back with a backup."""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import json5
import tomlkit
from tomlkit.exceptions import TOMLKitError

from todoboard.client.errors import ClientError

_BACKUP = ".todoboard-backup"


class SettingsFile:
    """A settings file as plain text. Subclasses parse it into `data`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.changes: list[str] = []
        """What was done to `data`, in words."""
        self.holds_key = False
        self.original = _read(path)
        """The file's bytes, or None if there is no such file."""
        try:
            self.text = _decode(self.original or b"")
            self.data = self.parse(self.text)
        except UnicodeDecodeError as error:
            raise self.unusable(f"it is not valid {error.encoding.upper()} at byte {error.start}") from None
        except RecursionError:
            raise self.unusable("it is nested too deep") from None
        except ValueError as error:
            raise self.unusable(str(error).replace("<string>:", "line ")) from None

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
        earlier = next((content for content in self._backups() if self._can_restore(content)), None)
        backup = self._back_up() if self.needs_backup else None
        if earlier is not None and not self.holds_key:  # The same settings as then, so restore layout and comments too.
            _replace(self.path, earlier)
        elif self.data or self.path.is_symlink():
            _replace(self.path, self.render().encode(errors="backslashreplace"), private=self.holds_key)
        else:
            self.path.unlink(missing_ok=True)
        return backup

    def _can_restore(self, backup: bytes) -> bool:
        try:
            return self._says_the_same(_decode(backup))
        except ValueError:
            return False

    def _says_the_same(self, text: str) -> bool:
        return False

    def _backup_path(self, suffix: str = "") -> Path:
        return self.path.with_name(f"{self.path.name}{_BACKUP}{suffix}")

    def _numbered_backups(self) -> list[Path]:
        return list(takewhile(Path.exists, (self._backup_path(f"-{number}") for number in count(2))))

    def _backups(self) -> Iterator[bytes]:
        """Newest first."""
        paths = filter(Path.exists, [self._backup_path(), *self._numbered_backups(), self._backup_path("-latest")])
        by_age = sorted(paths, key=lambda path: path.stat().st_mtime_ns)
        return (content for path in reversed(by_age) if (content := _read(path)) is not None)

    def _back_up(self) -> Path:
        """Only the "-latest" backup is ever overwritten, so the only copy of someone's comments gets a number."""
        backup = self._backup_path()
        if backup.exists() and not self.loses_comments:
            backup = self._backup_path("-latest")
        elif backup.exists():
            kept = [backup, *self._numbered_backups()]
            copies = (path for path in kept if _read(path) == self.original)
            backup = next(copies, self._backup_path(f"-{len(kept) + 1}"))
        _replace(backup, self.original or b"")
        return backup


class JsonFile(SettingsFile):
    """A JSON settings file. It may have comments and trailing commas, and is written back without them."""

    def parse(self, text: str) -> dict[str, Any]:
        # json5 is pure Python, and Claude Code's state file, which is plain JSON, can hold megabytes.
        data = json.loads(text) if _is_plain_json(text) else json5.loads(text) if _has_value(text) else {}
        if not isinstance(data, dict):
            raise ValueError("it is not a JSON object")
        return data

    def render(self) -> str:
        indent = re.search(r"^[ \t]+", self.text, re.MULTILINE)
        return json.dumps(self.data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"

    @property
    def loses_comments(self) -> bool:
        return ("//" in self.text or "/*" in self.text) and not _is_plain_json(self.text)

    def _says_the_same(self, text: str) -> bool:
        return bool(self.parse(text) == self.data)


class TomlFile(SettingsFile):
    """A TOML settings file, edited in place so that its comments and layout stay."""

    def parse(self, text: str) -> dict[str, Any]:
        return tomllib.loads(text)

    def render(self) -> str:
        return self._edited() or tomlkit.dumps(self.data)

    @property
    def loses_comments(self) -> bool:
        return self._edited() is None and "#" in self.text

    def _edited(self) -> str | None:
        """The original with our edits. tomlkit can misplace a table among dotted keys, so each try is read back."""
        for inline in (False, True):
            with suppress(ValueError, LookupError, TOMLKitError):
                document = tomlkit.parse(self.text)
                _edit(document, self.parse(self.text), self.data, inline)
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


def _is_plain_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _has_value(text: str) -> bool:
    """False for a file of only white space and comments, which is then an empty array between brackets."""
    with suppress(ValueError):
        return bool(json5.loads(f"[{text}\n]"))
    return True


def _decode(content: bytes) -> str:
    return content.decode(json.detect_encoding(content))


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ClientError(f"Cannot read {path}: {error}. Nothing was changed.") from None


def _replace(path: Path, content: bytes, *, private: bool = False) -> None:
    """In one step, through any link to a dotfiles folder, and keeping the mode. New files are private."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f"{target.name}.{os.getpid()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(0o600)
        draft.write_bytes(content)
        if target.exists() and not private:
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if os.path.exists(draft):
            draft.unlink()
        raise ClientError(f"Cannot write {path}: {error.strerror}. Make it writable, then try again.") from None
