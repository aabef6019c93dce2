"""The server's settings as the operator gives them: `TODOBOARD_*` environment variables."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from filelock import FileLock
from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, IPvAnyNetwork, ValidationError, field_validator, model_validator
from pydantic_settings import NoDecode, SettingsConfigDict

from todoboard import data_files
from todoboard.sso_config import SingleSignOnConfig, is_loopback

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8765


class ConfigError(Exception):
    """An invalid setting. The message is one line that says what is wrong and how to fix it."""


def default_data_folder() -> Path:
    return user_data_path("todoboard", appauthor=False)


def _split_on_commas(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


class Config(SingleSignOnConfig):
    """The validated settings. Each field is read from `TODOBOARD_` and its name in capitals."""

    model_config = SettingsConfigDict(env_prefix="TODOBOARD_", env_ignore_empty=True)

    data: Path = Field(default_factory=default_data_folder)
    host: str = DEFAULT_HOST
    port: int = Field(DEFAULT_PORT, ge=1, le=65535)
    public_url: str | None = None
    database_url: str | None = Field(None, repr=False)
    redis_url: str | None = Field(None, repr=False)
    secret_key: str | None = Field(None, min_length=32, repr=False)
    log_format: Literal["text", "json"] = Field(default_factory=lambda: "text" if sys.stderr.isatty() else "json")
    webhook_networks: Annotated[list[IPvAnyNetwork], NoDecode, BeforeValidator(_split_on_commas)] = []
    """Private networks that webhooks may reach."""
    log_requests: bool = False
    capped_max_items: int = Field(20, ge=1, le=500)
    capped_remind_after: int = Field(3, ge=1)
    debug: bool = False

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            fault = error.errors()[0]
            variable = "".join(f"TODOBOARD_{str(name).upper()}: " for name in fault["loc"][:1])
            raise ConfigError(variable + fault["msg"].removeprefix("Value error, ")) from None

    @field_validator("data")
    @classmethod
    def _absolute(cls, data: Path) -> Path:
        return data.expanduser().absolute()

    @field_validator("public_url")
    @classmethod
    def _origin_only(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.lower())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/") or parts.username:
            raise ValueError("give a scheme and a host with no path, such as https://board.example.com")
        # Browsers leave the default port out of the Origin header.
        default_port = ":443" if parts.scheme == "https" else ":80"
        return f"{parts.scheme}://{parts.netloc.removesuffix(default_port)}"

    @field_validator("database_url")
    @classmethod
    def _postgresql_only(cls, url: str | None) -> str | None:
        if url:
            _require_extra("psycopg", "psycopg_pool")
            from psycopg import ProgrammingError
            from psycopg.conninfo import conninfo_to_dict

            with suppress(ProgrammingError):
                if url.startswith(("postgres://", "postgresql://")) and conninfo_to_dict(url):
                    return url
            raise ValueError("give postgresql://USER:PASSWORD@HOST/NAME, or leave it unset for SQLite")
        return None

    @field_validator("redis_url")
    @classmethod
    def _redis_only(cls, url: str | None) -> str | None:
        if url:
            _require_extra("redis")
            from redis.connection import parse_url

            parse_url(url)  # type: ignore[no-untyped-call]  # Its errors say what is wrong.
        return url

    @model_validator(mode="after")
    def _redis_with_postgresql(self) -> Self:
        if self.redis_url and not self.database_url:
            raise ValueError(
                "Redis only serves processes that share PostgreSQL. "
                "Set TODOBOARD_DATABASE_URL too, or unset TODOBOARD_REDIS_URL."
            )
        return self

    @model_validator(mode="after")
    def _public_when_exposed(self) -> Self:
        if not self.public_url and not is_loopback(self.host):
            raise ValueError(
                f"{self.host} is not a loopback address. Set TODOBOARD_PUBLIC_URL to the address that people "
                "will open, such as https://board.example.com"
            )
        return self

    @property
    def local_url(self) -> str:
        """Where a client on this machine finds the server."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{_bracketed(host)}:{self.port}"

    @property
    def allowed_hosts(self) -> list[str]:
        named = (urlsplit(url).hostname for url in (self.local_url, self.public_url) if url)
        return sorted({"localhost", "127.0.0.1", "[::1]", *(_bracketed(host) for host in named if host)})

    @property
    def sqlite_file(self) -> Path:
        return self.data / "todoboard.sqlite3"

    def lock(self) -> FileLock:
        """A file lock for setting up the data folder, since several commands may start at once."""
        return FileLock(self.data / "setup.lock")

    def make_data_folder(self) -> None:
        with self._writing():
            self.data.mkdir(mode=0o700, parents=True, exist_ok=True)

    def secret(self) -> str:
        """Django's secret key. The data folder, the key and SQLite's file are created on first use."""
        self.make_data_folder()
        with self._writing():
            if not self.database_url:
                data_files.require_database(self.sqlite_file, self.lock())
            return self.secret_key or data_files.secret_key(self.data / "secret_key", self.lock())

    def describe_unwritable(self, error: OSError) -> str:
        return (
            f"Cannot write to the data folder {self.data} ({error.strerror}). "
            "Set TODOBOARD_DATA to a folder that you can write to."
        )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except data_files.EmptyDatabaseError as error:
            raise ConfigError(str(error)) from None
        except OSError as error:
            raise ConfigError(self.describe_unwritable(error)) from None


def data_folder() -> Path:
    """The data folder alone, for a command that must work whatever is wrong with the other settings."""
    return Path(os.environ.get("TODOBOARD_DATA") or default_data_folder()).expanduser().absolute()


def _require_extra(*modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise ValueError("this needs the `postgres` extra: run `make install EXTRA=postgres` in the checkout")


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
