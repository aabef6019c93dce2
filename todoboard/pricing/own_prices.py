"""Reads `prices.toml`, in which an operator adds prices or overrides those of the list."""

import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from todoboard.events.types import describe

Dollars = Annotated[Decimal, Field(ge=0, le=1_000_000)]


class PriceFileError(ValueError):
    """Names the file, and what is wrong in it."""


class Rates(BaseModel):
    """US dollars for a million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None
    cache_write_1h: Dollars | None = None


class OwnPrice(Rates):
    fast: Rates | None = None
    priority: Rates | None = None
    flex: Rates | None = None
    batch: Rates | None = None


_FILE = TypeAdapter(dict[str, OwnPrice])


def read_own_prices(path: Path) -> dict[str, OwnPrice]:
    """The prices by model name or pattern, in the file's order. Raises `PriceFileError`."""
    try:
        return _FILE.validate_python(tomllib.loads(path.read_text("utf-8-sig"), parse_float=Decimal))
    except ValidationError as error:
        hint = 'A table is named after a model, in quotes if it has a dot: ["gpt-5.5"].'
        raise PriceFileError(f"{path}: {describe(error)}. {hint}") from None
    except UnicodeDecodeError:
        raise PriceFileError(f"{path}: save it as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise PriceFileError(f"{path}: {error}.") from None
