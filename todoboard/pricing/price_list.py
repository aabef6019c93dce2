"""Finds a model's prices. genai-prices is large, so import this module only once there are tokens to price."""

import json
import logging
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

import genai_prices
from genai_prices import data_snapshot, types
from genai_prices.units import UnitRegistry

from todoboard.pricing.own_prices import OwnPrice, PriceFileError, Rates, read_own_prices

logger = logging.getLogger(__name__)

OWN_PRICES = "prices.toml"
# With the library's version in its name, so that an upgrade's newer list is not hidden by an old download.
DOWNLOADED_LIST = f"price-list-{genai_prices.__version__}.json"

# A Bedrock id: a region, the model's maker and the model, joined by dots.
_BEDROCK = re.compile(r"(?:[a-z-]{2,8}\.)?(?:anthropic|amazon|meta|mistral|cohere|deepseek|openai|qwen)\.[a-z]")
# The list matches most models by how their names start, which would give these the plain model's price:
# Claude in fast mode, a gateway's free offer, and a local model with its size.
_PRICED_APART = re.compile(r"claude.{0,40}(-fast)|(:free|:[0-9.]{1,6}b)\b")
_CONTEXTS = {
    "fast": [{"speed": "fast"}, {"service_tier": "fast"}],
    "priority": [{"service_tier": "priority"}],
    "flex": [{"service_tier": "flex"}],
    "batch": [{"processing": "batch"}],
}


class PriceList:
    """The operator's prices, and behind them the downloaded list or else the one that genai-prices ships."""

    def __init__(self, own: dict[str, OwnPrice], listed: data_snapshot.DataSnapshot) -> None:
        self._own = own
        self._listed = listed
        self.find = lru_cache(maxsize=512)(self._find)

    def own_entry_for(self, model: str) -> str | None:
        """The name or pattern in the operator's file that prices this model."""
        names = [name for name, _ in _names_of(model)]
        return next((entry for entry in self._own if any(fnmatchcase(name, entry.lower()) for name in names)), None)

    def _find(self, model: str) -> types.ModelInfo | None:
        if entry := self.own_entry_for(model):
            return _as_model(entry, self._own[entry])
        suffix = (apart[1] or apart[2]) if (apart := _PRICED_APART.search(model.lower())) else ""
        for name, provider in _names_of(model):
            try:
                found = self._listed.find_provider_model(name, None, provider, None)[1]
            except LookupError:
                continue
            if suffix in found.id:
                return found
        return None


def price_list_in(folder: Path | None) -> PriceList:
    """The prices of a data folder, read again whenever one of its two files changes."""
    return _load(*map(_stamped, _files_in(folder))) if folder else _load(None, None)


def parse_list(content: bytes) -> data_snapshot.DataSnapshot:
    """Read a list as genai-prices publishes it. Raises `ValueError`.

    The library can do so only for a URL, so this borrows its parser, and its version is pinned.
    """
    match json.loads(content):
        case {"units": dict(units), "providers": [_, *_] as providers}:
            registry = UnitRegistry(units)
            return data_snapshot.DataSnapshot(types._providers_from_raw(providers, registry), True, _registry=registry)
        case [_, *_] as providers:
            return data_snapshot.DataSnapshot(types._providers_from_raw(providers), True)
    raise ValueError("it is not a list of providers and their prices")


@lru_cache(maxsize=1)  # Joining the paths takes longer than looking at the files.
def _files_in(folder: Path) -> tuple[Path, Path]:
    return folder / OWN_PRICES, folder / DOWNLOADED_LIST


def _stamped(path: Path) -> tuple[Path, int] | None:
    try:
        return path, path.stat().st_mtime_ns
    except OSError:
        return None


@lru_cache(maxsize=1)
def _load(own_file: tuple[Path, int] | None, list_file: tuple[Path, int] | None) -> PriceList:
    """A mistake in either file must not take the pages down."""
    own, downloaded = {}, None
    try:
        own = read_own_prices(own_file[0]) if own_file else {}
    except PriceFileError as error:
        logger.error("Ignoring your own prices: %s", error)
    try:
        downloaded = parse_list(list_file[0].read_bytes()) if list_file else None
    except (OSError, ValueError):
        logger.error("Ignoring a damaged price list. Run `todoboard prices update`.")
    data_snapshot.set_custom_snapshot(downloaded)  # The library looks its units up there.
    return PriceList(own, data_snapshot.get_snapshot())


def _names_of(model: str) -> Iterator[tuple[str, str | None]]:
    """What a list may call the model, with the provider where the name shows it.

    Gateways put a provider in front, as in `anthropic/claude-…` and `openai:gpt-…`, and Claude Code adds `[1m]`.
    """
    model = model.lower().partition("[")[0]
    for name in dict.fromkeys([model, model.rpartition("/")[2], model.partition(":")[2]]):
        if name:
            yield name, "aws" if _BEDROCK.match(name) else None
        if name.startswith("claude") and name.endswith("-fast"):  # Anthropic's own list has no such names.
            yield f"anthropic/{name}", "openrouter"


def _as_model(name: str, price: OwnPrice) -> types.ModelInfo:
    variants = [
        types.PriceVariant(when, _as_price(rates))
        for variant, contexts in _CONTEXTS.items()
        if (rates := getattr(price, variant))
        for when in contexts
    ]
    return types.ModelInfo(name, types.ClauseEquals(name), prices=_as_price(price), price_variants=variants)


def _as_price(rates: Rates) -> types.ModelPrice:
    """A cache rate that is left out follows the nearest one that is given."""
    cache_write = rates.input if rates.cache_write is None else rates.cache_write
    return types.ModelPrice(
        input_mtok=rates.input,
        output_mtok=rates.output,
        cache_read_mtok=rates.input if rates.cache_read is None else rates.cache_read,
        cache_write_mtok=cache_write,
        cache_write_1h_mtok=cache_write if rates.cache_write_1h is None else rates.cache_write_1h,
    )
