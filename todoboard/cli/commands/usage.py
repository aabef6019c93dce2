"""`todoboard usage`: totals of tokens, cost and outcomes."""

from collections.abc import Iterator
from datetime import datetime
from typing import get_args

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table

from todoboard.audit.findings import counted
from todoboard.audit.usage import Grouping, UsageReport, UsageTotal
from todoboard.check.terminal import plain
from todoboard.cli.read_access import open_read_api
from todoboard.client.errors import ClientError

_DAY = click.DateTime(["%Y-%m-%d"])
_HEADINGS = ("Sessions", "Checked", "Findings", "Tokens", "Cost")


@click.command("usage")
@click.option("--since", type=_DAY, metavar="DATE", help="The first day, such as 2026-03-02. By default, all history.")
@click.option("--until", type=_DAY, metavar="DATE", help="The last day, which is included.")
@click.option("--by", type=click.Choice(get_args(Grouping)), default="day", show_default=True, help="What a row is.")
@click.option("--zone", default="UTC", show_default=True, help="The time zone of the days, such as Europe/Berlin.")
@click.option("--json", "as_json", is_flag=True, help="Print the API's answer, which has more figures.")
def command(since: datetime | None, until: datetime | None, by: str, zone: str, as_json: bool) -> None:
    """Total the sessions' tokens, cost and outcomes.

    Needs a read key. Cost is at list prices, and is not a bill.
    """
    days = {name: day.date().isoformat() for name, day in (("since", since), ("until", until)) if day}
    try:
        with open_read_api() as api:
            report = api.get("usage", UsageReport, {"by": by, "zone": zone, **days})
    except ClientError as error:
        raise click.ClickException(plain(str(error)).plain) from None
    if report.rebuilding:
        click.echo(f"These totals may miss {counted(report.rebuilding, 'session')} still being rebuilt.", err=True)
    if as_json:
        click.echo(report.model_dump_json(indent=2))
    elif not report.total.sessions:
        click.echo("No session was active on those days." if days else "This key's project has no sessions yet.")
    else:
        Console().print(_table(report, by))
        for note in _notes(report.total, zone):
            click.echo(plain(note).plain)


def _table(report: UsageReport, by: str) -> Table:
    figures = (Column(heading, justify="right", no_wrap=True) for heading in _HEADINGS)
    table = Table(
        Column(by.capitalize(), overflow="fold"),
        *figures,
        box=box.SIMPLE_HEAD,
        show_edge=False,
        padding=(0, 0, 0, 1),
        pad_edge=False,
    )
    for item in report.items:
        table.add_row(plain(item.key or "(none)"), *_cells(item))
    table.add_section()
    table.add_row("Total", *_cells(report.total), style="bold")
    return table


def _cells(total: UsageTotal) -> list[str]:
    changed = total.checked + total.unchecked + total.failing
    tokens = total.input + total.output + total.cache_read + total.cache_write
    is_partial = total.unpriced_sessions or total.sessions_without_tokens
    return [
        f"{total.sessions:,}",
        f"{total.checked} of {changed}" if changed else "-",
        f"{total.findings:,}",
        "unknown" if total.sessions_without_tokens and not tokens else f"{tokens:,}",
        "unknown" if total.cost_usd is None else f"${total.cost_usd:,.2f}{'+' if is_partial else ''}",
    ]


def _notes(total: UsageTotal, zone: str) -> Iterator[str]:
    yield f"Days are in {zone}. Cost is at list prices, and is not a bill."
    if total.demo_sessions:
        yield f"It includes {counted(total.demo_sessions, 'session')} of the demo, with made-up figures."
    if total.unpriced_sessions:
        models = ", ".join(name or "an unnamed model" for name in total.unpriced_models)
        yield f"It leaves out tokens with no price in {counted(total.unpriced_sessions, 'session')}: {models}."
    if total.sessions_without_tokens:
        yield f"It leaves out {counted(total.sessions_without_tokens, 'session')} that reported no tokens."
