"""`todoboard prices`: shows and updates the prices behind cost estimates."""

from datetime import UTC, datetime

import click
import httpx
from genai_prices.update_prices import DEFAULT_UPDATE_URL

from todoboard.audit.findings import counted
from todoboard.cli.installation import installation
from todoboard.pricing.own_prices import PriceFileError, read_own_prices
from todoboard.pricing.price_list import DOWNLOADED_LIST, OWN_PRICES, parse_list, price_list_in


@click.group("prices")
def command() -> None:
    """Show or update the prices of models. A running server follows at once."""


@command.command()
@click.argument("model")
def show(model: str) -> None:
    """Print the price that MODEL has today, and check your own prices.toml. Exits 1 if it has none."""
    with installation() as config:
        own_file = config.data / OWN_PRICES
    try:
        if own_file.exists():
            read_own_prices(own_file)
    except PriceFileError as error:
        raise click.ClickException(str(error)) from None
    prices = price_list_in(config.data)
    if (found := prices.find(model)) is None:
        raise click.ClickException(
            f"{model} has no known price. Run `todoboard prices update`, or add it to {own_file}."
        )
    source = own_file if prices.own_entry_for(model) else "the price list"
    click.echo(f"{found.id}, from {source}: {found.get_prices(datetime.now(UTC))}")


@command.command()
@click.option("--url", default=DEFAULT_UPDATE_URL, show_default=True, help="Where the list is published.")
def update(url: str) -> None:
    """Download the latest genai-prices list into the data folder."""
    try:
        content = httpx.get(url, follow_redirects=True, timeout=30).raise_for_status().content
        models = sum(len(provider.models) for provider in parse_list(content).providers)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise click.ClickException(f"Cannot use {url}: {reason}. The prices stay as they were.") from None
    with installation() as config:
        partial = config.data / f"{DOWNLOADED_LIST}.partial"
        partial.write_bytes(content)
        partial.replace(config.data / DOWNLOADED_LIST)
    click.echo(f"Saved the prices of {counted(models, 'model')}.")
